/*
 * The sections that hold BPF programs. BPF_PROG_INFO has the kernel's bpf_prog_info for each, with
 * offsets in place of pointers, and then its arrays. BPF_BTF has their type information, whose
 * strings include the lines of their source.
 */
#pragma once

#include "base/text.h"
#include "perfdata/recording.h"

#include <linux/bpf.h>

struct bpf_program {
    struct bpf_prog_info info;
    struct span arrays;
    struct span btf; /* may be empty */
};

struct bpf_line {
    u64 offset; /* in the function */
    const char *path, *text;
    u32 number;
};

/* One function of a program, as the kernel compiled it. */
struct bpf_function {
    u64 address;
    struct span code;
    const u8 *tag; /* a hash of BPF_TAG_SIZE bytes */
    u32 type;      /* in the BTF; 0 if unknown */
};

typedef VEC(struct bpf_function) bpf_functions;
typedef VEC(struct bpf_line) bpf_lines;

void bpf_program_functions(const struct bpf_program *program, bpf_functions *functions);

/* Appends the name that the kernel gives it: bpf_prog_TAG_NAME. */
void bpf_function_name(const struct bpf_program *program, const struct bpf_function *function,
                       struct text *out);

/* The code of a KSYMBOL record, or nothing. Appends its lines in order. */
struct span bpf_find_code(const struct recording *recording, const char *name, u64 address,
                          bpf_lines *lines);
