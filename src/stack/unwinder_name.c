#include "stack/unwinder_name.h"

enum unwinder unwinder_of_frame(const struct stack *stack, const struct stack_run *run,
                                size_t index, const struct sample *sample,
                                struct resolver *resolver)
{
    if (run == stack->runs && !index && run->ips[0] == sample->ip && run->source != SOURCE_LBR)
        return UNWINDER_SAMPLE;
    switch (run->source) {
    case SOURCE_FRAME_POINTER:
        return UNWINDER_FP;
    case SOURCE_CFI:
    case SOURCE_UNWOUND_EARLIER:
        /* The unwinder leaves a frame that has no rule by its frame pointer. */
        return !index || frame_rule(resolver_frame(resolver, run->space, run->ips[index - 1]))
                   ? UNWINDER_CFI
                   : UNWINDER_FP;
    case SOURCE_LBR:
        return UNWINDER_LBR;
    case SOURCE_LBR_STITCHED:
        return UNWINDER_LBR_STITCHED;
    case SOURCE_TRACE:
        return UNWINDER_PT;
    default:
        return UNWINDER_KERNEL;
    }
}

const char *unwinder_name(enum unwinder unwinder)
{
    static const char *const names[UNWINDER_COUNT] = {"sample", "kernel",       "fp", "cfi",
                                                      "lbr",    "lbr-stitched", "pt"};
    return names[unwinder];
}
