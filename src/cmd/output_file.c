#include "cmd/output_file.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)

static bool is_input(const struct stat *output, const char *const *inputs)
{
    struct stat input;
    for (; *inputs && S_ISREG(output->st_mode); inputs++)
        if (!(string_equals(*inputs, "-") ? fstat(STDIN_FILENO, &input) : stat(*inputs, &input)) &&
            input.st_dev == output->st_dev && input.st_ino == output->st_ino)
            return true;
    return false;
}

struct error *output_file_open(struct output_file *file, const char *path,
                               const char *const *inputs)
{
    bool is_stdout = string_equals(path, "-");
    struct stat status;
    bool exists = !(is_stdout ? fstat(STDOUT_FILENO, &status) : stat(path, &status));
    *file = (struct output_file){is_stdout ? "standard output" : path};
    if (exists && is_input(&status, inputs))
        return error_new("%s is the recording; name another file to write", file->name);
    signal(SIGXFSZ, SIG_IGN);
    if (is_stdout || (exists && !S_ISREG(status.st_mode))) {
        file->fd =
            is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
        return file->fd < 0 ? error_errno("cannot write %s", file->name) : NULL;
    }
    mode_t mask = umask(0);
    umask(mask);
    /* Through a link, so that /dev/stdout and its like stay what they are. */
    AUTO_FREE char *target = exists ? realpath(path, NULL) : NULL;
    TRY(staged_file_open(&file->staged, target ? target : path,
                         exists ? status.st_mode & 0777 : 0666 & ~mask));
    file->fd = file->staged.fd;
    return NULL;
}

struct error *output_file_compress(struct output_file *file)
{
    if (isatty(file->fd))
        return error_new("this form is not text; name a file with -o, or use a pipe");
    file->gzip = alloc_one(z_stream);
    return deflateInit2(file->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                        Z_DEFAULT_STRATEGY) == Z_OK
               ? NULL
               : error_new("cannot start to compress %s", file->name);
}

static bool write_compressed(struct output_file *file, struct span bytes, int flush)
{
    u8 buffer[64 * KIB];
    z_stream *gzip = file->gzip;
    gzip->next_in = bytes.data;
    do {
        uInt taken = gzip->avail_in = (uInt)MIN(bytes.size, GIB);
        gzip->next_out = buffer;
        gzip->avail_out = sizeof(buffer);
        deflate(gzip, flush);
        bytes.size -= taken - gzip->avail_in;
        if (!file_write_all(file->fd, buffer, sizeof(buffer) - gzip->avail_out))
            return false;
    } while (bytes.size || !gzip->avail_out);
    return true;
}

struct error *output_file_write(struct output_file *file, struct span bytes)
{
    file->size += bytes.size;
    bool written = file->gzip ? write_compressed(file, bytes, Z_NO_FLUSH)
                              : file_write_all(file->fd, bytes.data, bytes.size);
    return written ? NULL : error_errno("cannot write %s", file->name);
}

struct error *output_file_finish(struct output_file *file, struct error *outcome)
{
    if (file->gzip) {
        if (!outcome && !write_compressed(file, (struct span){0}, Z_FINISH))
            outcome = error_errno("cannot write %s", file->name);
        deflateEnd(file->gzip);
        free(file->gzip);
    }
    if (file->staged.path)
        return staged_file_finish(&file->staged, outcome);
    close(file->fd);
    return outcome;
}
