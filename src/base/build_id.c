#include "base/build_id.h"

#include "base/cursor.h"

#include <stdlib.h>

#include <elf.h>
#include <stdio.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
    struct build_id id = {.size = (u8)MIN(size, BUILD_ID_MAX_SIZE)};
    if (id.size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
    return !a->size == !b->size && !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

struct build_id_string build_id_format(const struct build_id *id)
{
    struct build_id_string string = {0};
    for (size_t i = 0; i < id->size; i++)
        snprintf(string.hex + 2 * i, 3, "%02x", id->bytes[i]);
    return string;
}

bool build_id_parse(const char *digits, size_t length, struct build_id *id)
{
    if (!length || length % 2 || length / 2 > BUILD_ID_MAX_SIZE ||
        strspn(digits, "0123456789abcdefABCDEF") < length)
        return false;
    *id = (struct build_id){.size = (u8)(length / 2)};
    for (size_t i = 0; i < id->size; i++)
        id->bytes[i] = (u8)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return true;
}

struct build_id build_id_from_notes(struct span notes, bool swapped)
{
    struct cursor cursor = cursor_over(notes.data, notes.size);
    cursor.swapped = swapped;
    while (cursor_left(&cursor)) {
        u64 name_size = cursor_u32(&cursor);
        u64 size = cursor_u32(&cursor);
        u32 type = cursor_u32(&cursor);
        struct span name = cursor_span(&cursor, ALIGN_UP(name_size, 4));
        struct span contents = cursor_span(&cursor, size);
        if (type == NT_GNU_BUILD_ID && name.size == 4 && !memcmp(name.data, "GNU", 4))
            return build_id_from(contents.data, contents.size);
        cursor_skip(&cursor, ALIGN_UP(size, 4) - size);
    }
    return (struct build_id){0};
}
