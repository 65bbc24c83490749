/* The hash that a linker puts in a binary, and that ties a recording to that exact binary. */
#pragma once

#include "base/types.h"

#define BUILD_ID_MAX_SIZE 20

struct build_id {
    u8 size;                     /* 0 when there is none */
    u8 bytes[BUILD_ID_MAX_SIZE]; /* zero past `size` */
};

struct build_id_string {
    char hex[2 * BUILD_ID_MAX_SIZE + 1];
};

/* A longer id is cut, as perf.data has no room for it. */
struct build_id build_id_from(const void *bytes, size_t size);

/* Sizes are not compared: old recordings pad every id to 20 bytes with zeroes. */
bool build_id_equals(const struct build_id *a, const struct build_id *b);

struct build_id_string build_id_format(const struct build_id *id);

/* From `length` hexadecimal digits. */
bool build_id_parse(const char *digits, size_t length, struct build_id *id);

/* Searches ELF notes. */
struct build_id build_id_from_notes(struct span notes, bool swapped);
