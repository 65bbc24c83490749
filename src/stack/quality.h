/* Whether user stacks reach the start of their thread, and if not, why. */
#pragma once

#include "stack/stack.h"

enum stack_verdict {
    STACK_COMPLETE,
    STACK_NO_FRAME_POINTERS,
    STACK_DEPTH_LIMIT, /* the kernel stopped following frame pointers */
    STACK_DUMP_TOO_SMALL,
    STACK_UNWOUND_SHORT, /* cut while recording, where the reason was not kept */
    STACK_NO_UNWIND_INFO,
    STACK_UNSUPPORTED,
    STACK_LBR_OVERFLOW,
    STACK_TRACE_BEGAN_INSIDE,
    STACK_VERDICT_COUNT,
    STACK_NOT_JUDGED = STACK_VERDICT_COUNT, /* it has no user part, or its binaries are missing */
};

struct stack_quality {
    u64 counts[STACK_VERDICT_COUNT];
    u32 dump_size;
};

enum stack_verdict stack_judge(const struct stack *stack, struct resolver *resolver,
                               const struct sample *sample);

void stack_quality_count(struct stack_quality *quality, enum stack_verdict verdict,
                         const struct event *event);
void stack_quality_merge(struct stack_quality *total, const struct stack_quality *part);

/* Appends the share of complete stacks, the main cause and its fix; nothing if at least 99% are. */
void stack_quality_describe(const struct stack_quality *quality, struct text *line);
