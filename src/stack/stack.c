#include "stack/stack.h"

#include "perfdata/branch.h"

static void add_run(struct stack *stack, struct stack_run run)
{
    if (run.count && stack->run_count < MAX_STACK_RUNS)
        stack->runs[stack->run_count++] = run;
}

static struct stack_run run_for_context(u64 context, const struct thread_snapshot *snapshot,
                                        const struct event *event)
{
    if (context == (u64)PERF_CONTEXT_KERNEL)
        return (struct stack_run){.space = snapshot->kernel_space, .source = SOURCE_KERNEL};
    if (context != (u64)PERF_CONTEXT_USER)
        return (struct stack_run){.source = SOURCE_FOREIGN};
    if (event->chains_are_traced)
        return (struct stack_run){.space = snapshot->user_space, .source = SOURCE_TRACE};
    return (struct stack_run){.space = snapshot->user_space,
                              .source = event_was_unwound(event) ? SOURCE_UNWOUND_EARLIER
                                                                 : SOURCE_FRAME_POINTER};
}

static size_t count_addresses(const unaligned_u64 *chain, size_t length)
{
    size_t count = 0;
    while (count < length && chain[count] < (u64)PERF_CONTEXT_MAX)
        count++;
    return count;
}

static void add_kernel_chain(struct stack *stack, const struct thread_snapshot *snapshot,
                             const struct sample *sample, bool without_user)
{
    u64 context = (u64)PERF_CONTEXT_USER;
    for (size_t at = 0; at < sample->chain_length;) {
        struct stack_run run = run_for_context(context, snapshot, sample->event);
        run.ips = sample->chain + at;
        run.count = count_addresses(run.ips, sample->chain_length - at);
        if (!without_user || context != (u64)PERF_CONTEXT_USER)
            add_run(stack, run);
        at += run.count;
        if (at < sample->chain_length)
            context = sample->chain[at++];
    }
}

static void insert_leaf_caller(struct stack *stack, struct resolver *resolver,
                               const struct arch *arch, const struct sample *sample)
{
    struct stack_run *run = &stack->runs[stack->run_count - 1];
    u64 caller = run->source == SOURCE_FRAME_POINTER
                     ? unwind_leaf_caller(resolver, arch, run->space, sample, run->ips[0])
                     : 0;
    if (!caller || (run->count > 1 && run->ips[1] == caller))
        return;
    vec_push(&stack->computed, run->ips[0]);
    vec_push(&stack->computed, caller);
    for (size_t i = 1; i < run->count; i++)
        vec_push(&stack->computed, run->ips[i]);
    run->ips = stack->computed.items;
    run->count = stack->computed.count;
}

static bool reaches_user_code(const struct sample *sample)
{
    for (size_t i = 0; i < sample->chain_length; i++)
        if (sample->chain[i] == (u64)PERF_CONTEXT_USER)
            return true;
    return false;
}

static void add_lbr_calls(struct stack *stack, const struct thread_snapshot *snapshot,
                          const struct sample *sample)
{
    vec_push(&stack->computed, sample->branches[0].to);
    for (size_t i = 0; i < sample->branch_count; i++)
        vec_push(&stack->computed, sample->branches[i].from);
    add_run(stack, (struct stack_run){stack->computed.items, stack->computed.count,
                                      snapshot->user_space, SOURCE_LBR});
}

void stack_continue_lbr(struct stack *stack, unsigned ring_size, const u64 *stitched, size_t count)
{
    const struct stack_run *last = stack->run_count ? &stack->runs[stack->run_count - 1] : NULL;
    if (!last || last->source != SOURCE_LBR)
        return;
    stack->filled_ring = ring_size && last->count > ring_size;
    add_run(stack, (struct stack_run){stitched, count, last->space, SOURCE_LBR_STITCHED});
}

void stack_build(struct stack *stack, struct resolver *resolver, const struct arch *arch,
                 const struct thread_snapshot *snapshot, const struct sample *sample)
{
    bool has_dump = sample_has_stack_dump(sample) && sample->user_stack.size;
    stack->run_count = stack->computed.count = 0;
    bool has_calls =
        sample->branch_count && event_has_lbr_stack(sample->event) && reaches_user_code(sample);
    add_kernel_chain(stack, snapshot, sample, has_dump || has_calls);
    if (has_calls) {
        add_lbr_calls(stack, snapshot, sample);
    } else if (has_dump) {
        stack->unwind_end =
            unwind_sample(resolver, arch, snapshot->user_space, sample, &stack->computed);
        add_run(stack, (struct stack_run){stack->computed.items, stack->computed.count,
                                          snapshot->user_space, SOURCE_CFI});
    } else if (stack->run_count && sample->user_registers.abi) {
        insert_leaf_caller(stack, resolver, arch, sample);
    }
}

void stack_truncate(struct stack *stack, size_t depth)
{
    size_t kept = 0;
    for (; kept < stack->run_count && depth; kept++) {
        stack->runs[kept].count = MIN(stack->runs[kept].count, depth);
        depth -= stack->runs[kept].count;
    }
    stack->run_count = kept;
}

void stack_free(struct stack *stack)
{
    vec_free(&stack->computed);
}

const struct inline_chain *stack_inline_chain(struct frame_table *frames, struct frame *frame,
                                              enum frame_lookup lookup, bool with_lines)
{
    if (lookup == LOOKUP_PLAIN || !frame_symbol(frame))
        return NULL;
    if (lookup == LOOKUP_INLINED_BEFORE && frame_address(frame) > frame_symbol(frame)->start)
        frame = frame_table_get(frames, frame->object, frame->offset - 1);
    return frame_symbol(frame) ? frame_inline_chain(frame, with_lines) : NULL;
}
