/*
 * The one way to read binary input. A read past the end yields zero and marks the cursor as failed,
 * and so does every read after it: a parser reads a whole structure and checks once.
 */
#pragma once

#include "base/types.h"

#include <string.h>

struct cursor {
    const u8 *at, *end;
    bool swapped; /* the input has the other byte order */
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){.at = data, .end = size ? (const u8 *)data + size : data};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* Steps over `count` items and returns where they start, or NULL. */
static inline const void *cursor_array(struct cursor *cursor, u64 count, size_t item_size)
{
    u64 size;
    if (UNLIKELY(__builtin_mul_overflow(count, item_size, &size) || size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return NULL;
    }
    const u8 *start = cursor->at;
    if (size)
        cursor->at += size;
    return start;
}

static inline struct span cursor_span(struct cursor *cursor, u64 size)
{
    const u8 *data = cursor_array(cursor, size, 1);
    return (struct span){data, data ? size : 0};
}

static inline void cursor_skip(struct cursor *cursor, u64 size)
{
    cursor_array(cursor, size, 1);
}

/* A cursor over the next `size` bytes alone. */
static inline struct cursor cursor_split(struct cursor *cursor, u64 size)
{
    struct span span = cursor_span(cursor, size);
    struct cursor part = cursor_over(span.data, span.size);
    part.swapped = cursor->swapped;
    part.failed = cursor->failed;
    return part;
}

static inline void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
    const void *data = cursor_array(cursor, size, 1);
    if (LIKELY(data))
        memcpy(out, data, size);
    else
        memset(out, 0, size);
}

static inline u8 cursor_u8(struct cursor *cursor)
{
    u8 value;
    cursor_copy(cursor, &value, sizeof(value));
    return value;
}

static inline u16 cursor_u16(struct cursor *cursor)
{
    u16 value;
    cursor_copy(cursor, &value, sizeof(value));
    return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline u32 cursor_u32(struct cursor *cursor)
{
    u32 value;
    cursor_copy(cursor, &value, sizeof(value));
    return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
    u64 value;
    cursor_copy(cursor, &value, sizeof(value));
    return cursor->swapped ? __builtin_bswap64(value) : value;
}

/* A NUL-terminated string, in place; "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const u8 *nul = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    const char *string = (const char *)cursor->at;
    cursor->at = nul + 1;
    return string;
}

/* DWARF's numbers of seven bits a byte. */
static inline u64 cursor_leb(struct cursor *cursor, bool is_signed)
{
    u64 value = 0;
    for (unsigned shift = 0; shift < 64;) {
        u8 byte = cursor_u8(cursor);
        value |= (u64)(byte & 0x7f) << shift;
        shift += 7;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    cursor_fail(cursor);
    return 0;
}
