/* Samples a command with deferred user stacks, and writes perf's pipe format to standard output. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNSUPPORTED 77
#define FLAGS_OFFSET 40
#define DEFER_CALLCHAIN_AND_OUTPUT (3ULL << 38)

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof(attr),
                                   .sample_period = 500000,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                  PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
                                   .disabled = 1,
                                   .enable_on_exec = 1,
                                   .mmap = 1,
                                   .comm = 1,
                                   .sample_id_all = 1};
    uint64_t flags;
    memcpy(&flags, (char *)&attr + FLAGS_OFFSET, sizeof(flags));
    flags |= DEFER_CALLCHAIN_AND_OUTPUT;
    memcpy((char *)&attr + FLAGS_OFFSET, &flags, sizeof(flags));

    int go[2];
    if (argc < 2 || pipe(go))
        return 1;
    pid_t child = fork();
    if (!child) {
        close(go[1]);
        if (read(go[0], &flags, 1) == 1)
            execvp(argv[1], argv + 1);
        _exit(1);
    }
    long fd = syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);
    size_t page = (size_t)getpagesize();
    struct perf_event_mmap_page *ring =
        mmap(NULL, 129 * page, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
    if (ring == MAP_FAILED)
        return UNSUPPORTED;
    if (write(go[1], "x", 1) != 1 || waitpid(child, NULL, 0) < 0)
        return 1;

    const uint64_t header[] = {0x32454c4946524550, 16};
    struct perf_event_header description = {64, 0, sizeof(description) + sizeof(attr)};
    fwrite(header, sizeof(header), 1, stdout);
    fwrite(&description, sizeof(description), 1, stdout);
    fwrite(&attr, sizeof(attr), 1, stdout);
    /* Nothing was consumed, so the ring has not wrapped. */
    fwrite((char *)ring + page, ring->data_head, 1, stdout);
    return 0;
}
