/* The source lines of JIT code. */
#pragma once

#include "jit/dump.h"

/* V8 and LLVM add this to the address of every line, to suit a bug that perf once had. */
#define JIT_LINE_SHIFT 64

/* Holds from its offset in the code up to the next line's. */
struct jit_line {
    u32 offset, number;
    const char *file;
};

typedef VEC(struct jit_line) jit_lines;

/* Replaces the contents of `lines`. They are in order, and all inside the code. */
void jit_lines_decode(const struct jit_dump *dump, const struct jit_code *code, jit_lines *lines);

/* NULL before the first line. */
const struct jit_line *jit_lines_find(const jit_lines *lines, u64 offset);
