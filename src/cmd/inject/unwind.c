/* inject --unwind: stack dumps become call chains, as `record --call-graph unwind` stores them. */
#include "cmd/inject/inject.h"

#define DUMP_FIELDS (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER)

struct unwinding {
    u64_vec chain;
    struct text record;
};

static bool wanted(const struct inject_settings *settings)
{
    return settings->unwind;
}

static bool has_dumps(const struct event *event)
{
    u64 needed = DUMP_FIELDS | PERF_SAMPLE_CALLCHAIN;
    return (event->attr.sample_type & needed) == needed;
}

static struct error *start(struct stage *stage)
{
    const struct session *session = stage->injection->session;
    bool found = false;
    vec_each (event, &session->recording->events)
        found |= has_dumps(*event);
    if (!found)
        notices_add(session->notices,
                    "%s has no stack dumps to unwind; they come from record --call-graph dwarf",
                    reader_name(session->reader));
    else if (!session->objects->arch->dwarf_register_count)
        return error_new("sear cannot unwind stacks from %s", session->recording->machine);
    return NULL;
}

static struct error *drop_dump_fields(UNUSED struct stage *stage, struct event *event)
{
    if (has_dumps(event)) {
        event->attr.sample_type &= ~(u64)DUMP_FIELDS;
        event->attr.sample_regs_user = 0;
        event->attr.exclude_callchain_user = false;
    }
    return NULL;
}

static struct error *unwind(struct stage *stage, const struct observation *observation)
{
    const struct sample *sample = &observation->sample;
    if (!observation_is_sample(observation) || !has_dumps(sample->event))
        return stage_pass(stage, observation);
    struct unwinding *state = stage->state;
    const struct stack *stack = worker_stack(stage->injection->worker, observation, 0);
    state->chain.count = state->record.size = 0;
    for (size_t i = 0; i < sample->chain_length && sample->chain[i] != (u64)PERF_CONTEXT_USER; i++)
        vec_push(&state->chain, sample->chain[i]);
    const struct stack_run *user = stack->run_count ? &stack->runs[stack->run_count - 1] : NULL;
    if (user && (user->source == SOURCE_CFI || user->source == SOURCE_FRAME_POINTER)) {
        worker_count_object(stage->injection->worker,
                            resolver_locate(&stage->injection->worker->resolver, user->space,
                                            user->ips[0], USE_FRAME)
                                ->object_number);
        vec_push(&state->chain, (u64)PERF_CONTEXT_USER);
        /* A sample without a dump may still have return addresses, where call sites are wanted. */
        for (size_t i = 0; i < user->count; i++)
            vec_push(&state->chain, user->ips[i] - (i && user->source == SOURCE_FRAME_POINTER));
    }
    sample_encode_unwound(&state->record, sample, state->chain.items, state->chain.count);
    return stage_add(stage, text_span(&state->record), &observation->snapshot);
}

static void free_state(void *state)
{
    struct unwinding *unwinding = state;
    vec_free(&unwinding->chain);
    text_free(&unwinding->record);
}

const struct transform unwind_transform = {
    .wanted = wanted,
    .state_size = sizeof(struct unwinding),
    .needs_order = true,
    .start = start,
    .event = drop_dump_fields,
    .record = unwind,
    .free = free_state,
};
