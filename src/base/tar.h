/* The tar format as GNU tar writes it, with long names; and the names in POSIX extended headers. */
#pragma once

#include "base/bzip_stream.h"
#include "base/text.h"

struct error *tar_add_file(struct bzip_stream *out, const char *name, struct span contents)
    MUST_USE;

/* Copies the whole of a regular file. */
struct error *tar_add_fd(struct bzip_stream *out, const char *name, int fd) MUST_USE;
struct error *tar_add_link(struct bzip_stream *out, const char *name, const char *target) MUST_USE;
struct error *tar_finish(struct bzip_stream *out) MUST_USE;

struct tar_reader {
    struct bzip_stream *in;
    u64 *budget; /* the bytes that may still be unpacked */

    /* The current file. */
    struct text name;
    u64 size;
    u64 unread; /* with the padding */
};

/* Moves to the next regular file. Links, folders and devices are passed over. */
struct error *tar_next_file(struct tar_reader *reader, bool *found) MUST_USE;

/* `name` is the destination's, for messages. */
struct error *tar_extract(struct tar_reader *reader, int fd, const char *name) MUST_USE;
