#include "perfdata/bpf_info.h"

#include "base/words.h"
#include "perfdata/features.h"

#include <linux/btf.h>

static struct cursor cursor_within(struct span whole, u64 offset, u64 size)
{
    struct cursor cursor = cursor_over(whole.data, whole.size);
    cursor_skip(&cursor, offset);
    return cursor_split(&cursor, size);
}

static struct cursor array_of(const struct bpf_program *program, u64 offset, u32 count, u32 size)
{
    return cursor_within(program->arrays, offset, (u64)count * size);
}

static struct cursor btf_section(struct span btf, bool of_strings)
{
    struct btf_header header;
    struct cursor cursor = cursor_over(btf.data, btf.size);
    cursor_copy(&cursor, &header, sizeof(header));
    return cursor_within(btf, (u64)header.hdr_len + (of_strings ? header.str_off : header.type_off),
                         of_strings ? header.str_len : header.type_len);
}

static const char *btf_string(struct span btf, u32 offset)
{
    struct cursor strings = btf_section(btf, true);
    cursor_skip(&strings, offset);
    return cursor_string(&strings);
}

static const char *btf_type_name(struct span btf, u32 id)
{
    /* By kind, the bytes that follow a type: once, and for each of its members. */
    static const u8 extra[32][2] = {
        [BTF_KIND_INT] = {4},       [BTF_KIND_ARRAY] = {12},      [BTF_KIND_STRUCT] = {0, 12},
        [BTF_KIND_UNION] = {0, 12}, [BTF_KIND_ENUM] = {0, 8},     [BTF_KIND_FUNC_PROTO] = {0, 8},
        [BTF_KIND_VAR] = {4},       [BTF_KIND_DATASEC] = {0, 12}, [17 /* DECL_TAG */] = {4},
        [19 /* ENUM64 */] = {0, 12}};
    struct cursor types = btf_section(btf, false);
    for (u32 next = 1; next <= id && cursor_left(&types); next++) {
        struct btf_type type;
        cursor_copy(&types, &type, sizeof(type));
        if (next == id)
            return btf_string(btf, type.name_off);
        const u8 *sizes = extra[BTF_INFO_KIND(type.info)];
        cursor_skip(&types, sizes[0] + (u64)sizes[1] * BTF_INFO_VLEN(type.info));
    }
    return "";
}

void bpf_program_functions(const struct bpf_program *program, bpf_functions *functions)
{
    const struct bpf_prog_info *info = &program->info;
    struct cursor code = array_of(program, info->jited_prog_insns, info->jited_prog_len, 1),
                  addresses =
                      array_of(program, info->jited_ksyms, info->nr_jited_ksyms, sizeof(u64)),
                  sizes = array_of(program, info->jited_func_lens, info->nr_jited_func_lens,
                                   sizeof(u32)),
                  tags = array_of(program, info->prog_tags, info->nr_prog_tags, BPF_TAG_SIZE),
                  types = array_of(program, info->func_info, info->nr_func_info,
                                   info->func_info_rec_size);
    while (cursor_left(&addresses)) {
        struct bpf_function function = {cursor_u64(&addresses)};
        function.code = cursor_span(&code, cursor_u32(&sizes));
        function.tag = cursor_array(&tags, 1, BPF_TAG_SIZE);
        struct cursor type = cursor_split(&types, info->func_info_rec_size);
        cursor_skip(&type, offsetof(struct bpf_func_info, type_id));
        function.type = cursor_u32(&type);
        if (function.address && function.code.size && function.tag)
            vec_push(functions, function);
    }
}

static void add_tagged_prefix(struct text *out, const struct bpf_function *function)
{
    text_add(out, "bpf_prog_");
    for (size_t i = 0; i < BPF_TAG_SIZE; i++)
        text_format(out, "%02x", function->tag[i]);
}

void bpf_function_name(const struct bpf_program *program, const struct bpf_function *function,
                       struct text *out)
{
    const struct bpf_prog_info *info = &program->info;
    const char *name = btf_type_name(program->btf, function->type);
    add_tagged_prefix(out, function);
    if (*name)
        text_format(out, "_%.100s", name);
    else if (info->nr_jited_ksyms > 1)
        text_add(out, "_F");
    else if (*info->name)
        text_format(out, "_%.*s", BPF_OBJ_NAME_LEN, info->name);
}

static struct span find_btf(const struct recording *recording, u32 id)
{
    struct cursor section = recording_feature(recording, FEATURE_BPF_BTF);
    for (cursor_u32(&section); cursor_left(&section);) {
        u32 own_id = cursor_u32(&section);
        struct span btf = cursor_span(&section, cursor_u32(&section));
        if (own_id == id)
            return btf;
    }
    return (struct span){0};
}

static void list_lines(const struct bpf_program *program, const struct bpf_function *function,
                       bpf_lines *lines)
{
    const struct bpf_prog_info *info = &program->info;
    struct cursor places = array_of(program, info->jited_line_info, info->nr_jited_line_info,
                                    sizeof(u64)),
                  sources = array_of(program, info->line_info, info->nr_line_info,
                                     info->line_info_rec_size);
    while (cursor_left(&places)) {
        u64 offset = cursor_u64(&places) - function->address;
        struct cursor entry = cursor_split(&sources, info->line_info_rec_size);
        struct bpf_line_info source;
        cursor_copy(&entry, &source, sizeof(source));
        const char *path = btf_string(program->btf, source.file_name_off);
        if (*path && offset < function->code.size &&
            (!lines->count || offset >= vec_last(lines)->offset))
            vec_push(lines, {offset, path, btf_string(program->btf, source.line_off),
                             BPF_LINE_INFO_LINE_NUM(source.line_col)});
    }
}

struct span bpf_find_code(const struct recording *recording, const char *name, u64 address,
                          bpf_lines *lines)
{
    struct cursor section = recording_feature(recording, FEATURE_BPF_PROG_INFO);
    for (cursor_u32(&section); cursor_left(&section);) {
        struct bpf_program program = {0};
        u32 info_size = cursor_u32(&section), arrays_size = cursor_u32(&section);
        cursor_skip(&section, sizeof(u64));
        struct cursor info = cursor_split(&section, info_size);
        cursor_copy(&info, &program.info, MIN(info_size, sizeof(program.info)));
        program.arrays = cursor_span(&section, arrays_size);
        AUTO_VEC bpf_functions functions = {0};
        bpf_program_functions(&program, &functions);
        vec_each (function, &functions) {
            if (function->address != address)
                continue;
            /* The kernel reuses addresses. */
            AUTO_TEXT prefix = {0};
            add_tagged_prefix(&prefix, function);
            if (!string_starts(name, text_string(&prefix)))
                continue;
            program.btf = find_btf(recording, program.info.btf_id);
            list_lines(&program, function, lines);
            return function->code;
        }
    }
    return (struct span){0};
}
