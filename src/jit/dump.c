#include "jit/dump.h"

#include "base/words.h"
#include "jit/format.h"
#include "jit/lines.h"

#define V8_SIGNATURE 0xdeadbeefu

static struct error *parse_header(struct jit_dump *dump, struct cursor cursor)
{
    size_t available = cursor_left(&cursor);
    u32 magic = cursor_u32(&cursor);
    cursor.swapped = dump->swapped = magic != JITDUMP_MAGIC;
    if (!cursor.failed && cursor.swapped && __builtin_bswap32(magic) != JITDUMP_MAGIC)
        return error_new("it is not a jitdump file");
    u32 version = cursor_u32(&cursor), size = cursor_u32(&cursor);
    dump->elf_machine = cursor_u32(&cursor);
    dump->is_from_v8 = cursor_u32(&cursor) == V8_SIGNATURE;
    dump->pid = cursor_u32(&cursor);
    cursor_skip(&cursor, sizeof(u64));
    u64 flags = cursor_u64(&cursor);
    if (cursor.failed)
        return NULL;
    /* The specification says 2 for the layout that every runtime calls 1. */
    if (version > 2)
        return error_new("it has version %u of the jitdump format, which sear does not know",
                         version);
    if (flags & ~(u64)JITDUMP_STAMPS_CYCLES)
        return error_new("it has the flags %#" PRIx64 ", which sear does not know", flags);
    if (size < sizeof(struct jitdump_header))
        return error_new("its header claims to be only %u bytes long", size);
    dump->stamps_cycles = flags & JITDUMP_STAMPS_CYCLES;
    dump->has_header = size <= available;
    dump->position = dump->has_header ? size : 0;
    return NULL;
}

static bool fits_in_memory(u64 address, u64 size)
{
    return address && address <= UINT64_MAX - size;
}

static const char *without_position(struct arena *arena, const char *name)
{
    size_t length = strlen(name);
    for (int field = 0; field < 2; field++) {
        size_t colon = length;
        while (colon && name[colon - 1] >= '0' && name[colon - 1] <= '9')
            colon--;
        if (colon && colon < length && name[colon - 1] == ':')
            length = colon - 1;
    }
    return arena_copy(arena, name, length);
}

static bool parse_load(struct jit_dump *dump, struct cursor body, u64 time, u64 end_offset)
{
    struct jit_code code = dump->next;
    cursor_skip(&body, sizeof(u32));
    u32 tid = cursor_u32(&body);
    cursor_skip(&body, sizeof(u64));
    u64 address = cursor_u64(&body), size = cursor_u64(&body);
    code.index = cursor_u64(&body);
    code.name = cursor_string(&body);
    dump->next = (struct jit_code){0};
    /* Another thread's load came between these lines and their own. */
    if (code.line_count && code.address != address) {
        dump->next = (struct jit_code){
            .address = code.address, .lines = code.lines, .line_count = code.line_count};
        code.line_count = 0;
    }
    if (body.failed || size > cursor_left(&body))
        return false;
    if (!size || !fits_in_memory(address, size))
        return !size;
    code.address = address;
    if (dump->is_from_v8 && code.line_count)
        code.origin = without_position(&dump->arena, code.name);
    code.bytes = (struct span){body.end - size, size};
    code.offset = end_offset - size;
    struct jit_code *kept = arena_copy(&dump->arena, &code, sizeof(code));
    vec_push(&dump->codes, kept);
    vec_push(&dump->placements, {kept, time, address, 0, tid});
    map_slot(&dump->codes_by_index, code.index, 0)->pointer = kept;
    return true;
}

static bool parse_move(struct jit_dump *dump, struct cursor body, u64 time)
{
    cursor_skip(&body, sizeof(u32));
    u32 tid = cursor_u32(&body);
    cursor_skip(&body, sizeof(u64));
    u64 from = cursor_u64(&body), to = cursor_u64(&body), size = cursor_u64(&body);
    const struct jit_code *code = map_get(&dump->codes_by_index, cursor_u64(&body), 0).pointer;
    if (body.failed || !code || !fits_in_memory(to, code->bytes.size))
        return !body.failed && !size;
    vec_push(&dump->placements, {code, time, to, from, tid});
    return true;
}

static bool parse_lines(struct jit_dump *dump, struct cursor body)
{
    dump->next.address = cursor_u64(&body);
    dump->next.line_count = cursor_u64(&body);
    dump->next.lines = body;
    if (body.failed)
        return false;
    dump->line_tables++;
    u64 first = cursor_u64(&body) - dump->next.address;
    if (dump->next.line_count && !body.failed) {
        dump->has_shifted_lines |= first == JIT_LINE_SHIFT || dump->is_from_v8;
        dump->has_plain_lines |= first < JIT_LINE_SHIFT;
    }
    return true;
}

static bool parse_unwind(struct jit_dump *dump, struct cursor body)
{
    u64 size = cursor_u64(&body), index_size = cursor_u64(&body), mapped = cursor_u64(&body);
    if (body.failed || size > cursor_left(&body) || index_size > size)
        return false;
    dump->next.unwind_table = cursor_span(&body, size - index_size);
    dump->next.unwind_index = cursor_span(&body, index_size);
    dump->next.unwind_mapped_size = MIN(mapped, size);
    return true;
}

static bool parse_record(struct jit_dump *dump, u32 type, u64 time, struct cursor body)
{
    switch (type) {
    case JITDUMP_LOAD:
        return parse_load(dump, body, time, dump->position);
    case JITDUMP_MOVE:
        return parse_move(dump, body, time);
    case JITDUMP_LINES:
        return parse_lines(dump, body);
    case JITDUMP_UNWIND:
        return parse_unwind(dump, body);
    case JITDUMP_CLOSE:
        /* The code stays where it is, but nothing carries over to whoever writes next. */
        dump->next = (struct jit_code){0};
        return true;
    default:
        return true;
    }
}

struct error *jit_dump_parse(struct jit_dump *dump, struct span piece)
{
    struct cursor cursor = cursor_over(piece.data, piece.size);
    if (!dump->has_header) {
        TRY(parse_header(dump, cursor));
        cursor_skip(&cursor, dump->position);
    }
    cursor.swapped = dump->swapped;
    while (dump->has_header && !dump->is_stuck) {
        u32 type = cursor_u32(&cursor), size = cursor_u32(&cursor);
        u64 time = cursor_u64(&cursor);
        dump->is_stuck = !cursor.failed && size < sizeof(struct jitdump_prefix);
        struct cursor body = cursor_split(&cursor, (u64)size - sizeof(struct jitdump_prefix));
        if (cursor.failed)
            break;
        dump->position += size;
        dump->damaged_records += !parse_record(dump, type, time, body);
    }
    return NULL;
}

const struct jit_code *jit_dump_find(const struct jit_dump *dump, u64 offset)
{
    for (size_t low = 0, high = dump->codes.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct jit_code *code = dump->codes.items[middle];
        if (offset < code->offset)
            high = middle;
        else if (offset - code->offset >= code->bytes.size)
            low = middle + 1;
        else
            return code;
    }
    return NULL;
}

void jit_dump_free(struct jit_dump *dump)
{
    vec_free(&dump->codes);
    vec_free(&dump->placements);
    map_free(&dump->codes_by_index);
    arena_free(&dump->arena);
}

bool jit_dump_path_parse(const char *path, s32 *pid)
{
    const char *name = path_basename(path);
    if (name == path || !string_starts(name, "jit-"))
        return false;
    name += strlen("jit-");
    size_t digits = strspn(name, "0123456789");
    if (!digits || digits > 9 || !string_equals(name + digits, ".dump"))
        return false;
    *pid = (s32)strtol(name, NULL, 10);
    return true;
}
