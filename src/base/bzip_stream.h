/* Reading and writing a .bz2 file piece by piece. */
#pragma once

#include "base/error.h"

#include <bzlib.h>

struct bzip_stream {
    int fd; /* stays the caller's */
    const char *name;
    bz_stream state;
    bool is_open, writes;
    bool is_plain, has_looked; /* a file that is read may turn out not to be compressed */
    char buffer[64 * KIB];
};

struct bzip_stream *bzip_stream_new(int fd, const char *name, bool writes);
void bzip_stream_free(struct bzip_stream **stream);

#define AUTO_BZIP CLEANUP(bzip_stream_free) struct bzip_stream *

struct error *bzip_write(struct bzip_stream *stream, struct span bytes) MUST_USE;
struct error *bzip_finish(struct bzip_stream *stream) MUST_USE;

/* It is an error if fewer than `size` bytes are left. */
struct error *bzip_read(struct bzip_stream *stream, void *out, size_t size) MUST_USE;
