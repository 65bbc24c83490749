/* How each frame of a stack was found, in the words that users see. */
#pragma once

#include "stack/stack.h"

enum unwinder {
    UNWINDER_SAMPLE, /* it is the sampled address */
    UNWINDER_KERNEL,
    UNWINDER_FP,
    UNWINDER_CFI,
    UNWINDER_LBR,
    UNWINDER_LBR_STITCHED,
    UNWINDER_PT,
    UNWINDER_COUNT,
};

enum unwinder unwinder_of_frame(const struct stack *stack, const struct stack_run *run,
                                size_t index, const struct sample *sample,
                                struct resolver *resolver);
const char *unwinder_name(enum unwinder unwinder);
