/* The input is the size of the BTF section, that section, and then the section of programs. */
#include "perfdata/bpf_info.h"
#include "fuzz.h"
#include "perfdata/features.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    struct cursor input = cursor_over(data, size);
    struct span btf = cursor_span(&input, cursor_u16(&input));
    struct recording *recording = recording_new();
    recording->features[FEATURE_BPF_BTF] = btf;
    recording->features[FEATURE_BPF_PROG_INFO] = cursor_span(&input, cursor_left(&input));
    AUTO_VEC bpf_lines lines = {0};
    struct span code = bpf_find_code(recording, "bpf_prog_0000000000000000", 0x1000, &lines);
    check(!code.size || (code.data >= data && code.data + code.size <= data + size));
    vec_each (line, &lines)
        check(line->offset < code.size && strlen(line->path) + strlen(line->text) < 2 * size);

    struct cursor entry = cursor_over(btf.data, btf.size);
    cursor_skip(&entry, 3 * sizeof(u32));
    struct bpf_program program = {.btf = cursor_span(&entry, cursor_left(&entry))};
    AUTO_TEXT name = {0};
    bpf_function_name(&program, &(struct bpf_function){.tag = program.info.tag, .type = size % 8},
                      &name);
    recording_free(recording);
    return 0;
}
