/*
 * records FILE            only touches each record: the floor under any analysis
 * records FILE N OUTPUT   writes a recording with N times the samples, each copy later in time
 *
 * For the benchmark's own files, which have one event whose samples start with IP, TID and TIME.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define FINISHED_ROUND 68
#define HOUR UINT64_C(3600000000000)

struct section {
    uint64_t offset, size;
};

struct file_header {
    uint64_t magic, size, attr_size;
    struct section attrs, data, unused;
    uint64_t features[4];
};

struct sample_start {
    struct perf_event_header header;
    uint64_t ip, task, time;
};

#define each_record(record, file)                                                                  \
    for (struct sample_start *record = (void *)((char *)(file) + (file)->data.offset);             \
         (char *)(record) < (char *)(file) + (file)->data.offset + (file)->data.size;              \
         (record) = (void *)((char *)(record) + (record)->header.size))

/* Threads and mappings are described once, and live on through all the copies. */
static void write_copy(struct file_header *file, long copy, FILE *out)
{
    each_record(record, file)
    {
        uint32_t type = record->header.type;
        if (type == PERF_RECORD_SAMPLE && copy)
            record->time += HOUR;
        if (copy ? type == PERF_RECORD_SAMPLE || type == FINISHED_ROUND : type != PERF_RECORD_EXIT)
            fwrite(record, record->header.size, 1, out);
    }
}

static int multiply(struct file_header *file, size_t size, long copies, FILE *out)
{
    struct file_header header = *file;
    fwrite(file, header.data.offset, 1, out);
    for (long copy = 0; copy < copies; copy++)
        write_copy(file, copy, out);
    header.data.size = (uint64_t)ftell(out) - header.data.offset;
    size_t end = file->data.offset + file->data.size;
    struct section *feature = (void *)((char *)file + end);
    for (int bit = 0; bit < 256; bit++)
        if (header.features[bit / 64] >> bit % 64 & 1)
            feature++->offset += header.data.size - file->data.size;
    fwrite((char *)file + end, size - end, 1, out);
    return fseek(out, 0, SEEK_SET) || !fwrite(&header, sizeof(header), 1, out) || ferror(out) ||
           fclose(out);
}

int main(int argc, char **argv)
{
    struct stat status;
    int fd = argc > 1 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0 || fstat(fd, &status))
        return 1;
    size_t size = (size_t)status.st_size;
    struct file_header *file =
        mmap(NULL, size, PROT_READ | (argc > 2 ? PROT_WRITE : 0), MAP_PRIVATE, fd, 0);
    if (file == MAP_FAILED)
        return 1;
    if (argc > 3) {
        FILE *out = fopen(argv[3], "w");
        return !out || multiply(file, size, strtol(argv[2], NULL, 10), out);
    }
    long count = 0;
    each_record(record, file) count++;
    return printf("%ld records\n", count) < 0;
}
