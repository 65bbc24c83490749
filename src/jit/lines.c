#include "jit/lines.h"

#include "base/sort.h"
#include "base/words.h"
#include "jit/format.h"

static void sort_lines(jit_lines *lines)
{
    AUTO_VEC keyed_vec order = {0};
    AUTO_VEC keyed_vec scratch = {0};
    vec_each (line, lines)
        vec_push(&order, {.key = line->offset, .pointer = line});
    sort_keyed(&order, &scratch);
    jit_lines sorted = {0};
    vec_each (entry, &order)
        vec_push(&sorted, *(const struct jit_line *)entry->pointer);
    vec_free(lines);
    *lines = sorted;
}

void jit_lines_decode(const struct jit_dump *dump, const struct jit_code *code, jit_lines *lines)
{
    u64 base = code->address + (dump->has_shifted_lines && !dump->has_plain_lines) * JIT_LINE_SHIFT;
    struct cursor cursor = code->lines;
    const char *file = "";
    bool in_order = true;
    lines->count = 0;
    for (u64 i = 0; i < code->line_count; i++) {
        u64 offset = cursor_u64(&cursor) - base;
        u32 number = cursor_u32(&cursor);
        cursor_skip(&cursor, sizeof(u32));
        const char *name = cursor_string(&cursor);
        if (cursor.failed)
            break;
        file = string_equals(name, JITDUMP_SAME_FILE) ? file : name;
        if (offset >= code->bytes.size || !*file)
            continue;
        in_order &= !lines->count || vec_last(lines)->offset <= offset;
        vec_push(lines, {(u32)offset, number, file});
    }
    if (!in_order)
        sort_lines(lines);
}

const struct jit_line *jit_lines_find(const jit_lines *lines, u64 offset)
{
    size_t low = 0;
    for (size_t high = lines->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (lines->items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &lines->items[low - 1] : NULL;
}
