/*
 * The call stack of one sample, innermost first, as a few runs of addresses that each come from one
 * source. The kernel's own chains are not copied: their runs point into the record.
 */
#pragma once

#include "machine/machine.h"
#include "stack/unwind.h"

#define MAX_STACK_RUNS 8

enum frame_source {
    SOURCE_KERNEL, /* the kernel's walk of its own stack */
    SOURCE_FRAME_POINTER,
    SOURCE_CFI,             /* unwound from a stack dump just now */
    SOURCE_UNWOUND_EARLIER, /* the same, but while recording */
    SOURCE_LBR,             /* a function's entry, and then call sites */
    SOURCE_LBR_STITCHED,
    SOURCE_TRACE,   /* calls that a hardware trace showed */
    SOURCE_FOREIGN, /* a hypervisor or a guest */
};

struct stack_run {
    const unaligned_u64 *ips;
    size_t count;
    const struct space *space;
    enum frame_source source;
};

/* Reused from sample to sample. All zeroes is a fresh one. */
struct stack {
    struct stack_run runs[MAX_STACK_RUNS];
    size_t run_count;
    enum unwind_end unwind_end; /* when the last run's source is SOURCE_CFI */
    bool filled_ring;           /* when it is SOURCE_LBR */
    u64_vec computed;
};

void stack_build(struct stack *stack, struct resolver *resolver, const struct arch *arch,
                 const struct thread_snapshot *snapshot, const struct sample *sample);

/* Continues a stack that ends in the LBR's calls. `ring_size` is 0 when it is not known. */
void stack_continue_lbr(struct stack *stack, unsigned ring_size, const u64 *stitched, size_t count);

/* Keeps the innermost frames. */
void stack_truncate(struct stack *stack, size_t depth);

void stack_free(struct stack *stack);

/* When to show inlined functions. perf shows them only in stacks that it unwinds itself. */
enum inlining { INLINE_UNWOUND, INLINE_ALWAYS, INLINE_NEVER };

/* How to look an address of a stack up. */
enum frame_lookup {
    LOOKUP_PLAIN,
    LOOKUP_INLINED,
    LOOKUP_INLINED_BEFORE, /* a return address: the inlined functions are those of the byte before
                            */
    LOOKUP_COUNT,
};

static inline enum frame_lookup stack_run_lookup(const struct stack_run *run,
                                                 enum inlining inlining, bool is_first)
{
    if (inlining == INLINE_NEVER || (inlining == INLINE_UNWOUND && run->source != SOURCE_CFI))
        return LOOKUP_PLAIN;
    bool inside_call = run->source == SOURCE_CFI || run->source == SOURCE_UNWOUND_EARLIER ||
                       run->source == SOURCE_LBR || run->source == SOURCE_LBR_STITCHED;
    return is_first || inside_call ? LOOKUP_INLINED : LOOKUP_INLINED_BEFORE;
}

/* The lookup that a sample's stack most likely starts with, told without building the stack. */
static inline enum frame_lookup stack_first_lookup(const struct sample *sample,
                                                   enum inlining inlining)
{
    bool is_unwound = sample->cpumode == PERF_RECORD_MISC_USER && sample_has_stack_dump(sample);
    return inlining == INLINE_ALWAYS || (inlining == INLINE_UNWOUND && is_unwound) ? LOOKUP_INLINED
                                                                                   : LOOKUP_PLAIN;
}

/* The functions at a frame, or NULL when the lookup or the frame has no more to offer than a
 * symbol. */
const struct inline_chain *stack_inline_chain(struct frame_table *frames, struct frame *frame,
                                              enum frame_lookup lookup, bool with_lines);
