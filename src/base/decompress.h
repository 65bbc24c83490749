/* Whole-buffer decompression, for kernel modules and MiniDebugInfo. */
#pragma once

#include "base/text.h"

/* Whether the bytes start as xz, gzip or zstd data does. */
bool decompress_recognises(struct span input);

/* Appends the contents. Fails on damaged input, and on output of more than 1 GiB. */
bool decompress(struct span input, struct text *output);
