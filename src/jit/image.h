/* One piece of JIT code as an ELF file, with its symbol, build id, lines and unwind tables. */
#pragma once

#include "base/build_id.h"
#include "base/text.h"
#include "jit/lines.h"

/* The code's offset in the file, which is also its address there. */
#define JIT_IMAGE_TEXT 0x80

/* Replaces the contents of `out`, and returns the build id. */
struct build_id jit_image_build(struct text *out, const struct jit_code *code,
                                const jit_lines *lines, u32 elf_machine);

/* How much memory the image stands for: the code, and the unwind tables if they follow it. */
u64 jit_image_mapped_size(const struct jit_code *code);

/* Whether a path ends like "/jitted-PID-N.so", which sear and perf make after a recording. */
bool jit_image_is_at(const char *path);
