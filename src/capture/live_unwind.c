#include "capture/live_unwind.h"

#include "capture/sampling.h"

struct live_unwinder *live_unwinder_new(const struct recording *recording)
{
    struct live_unwinder *unwinder = alloc_one(struct live_unwinder);
    /* A download would keep the rings waiting for seconds. */
    unwinder->objects =
        object_store_new(recording, &(struct symbol_options){.offline = true}, 0, NULL);
    unwinder->frames = frame_table_new();
    machine_init(&unwinder->machine, unwinder->objects);
    resolver_init(&unwinder->resolver, unwinder->frames);
    return unwinder;
}

void live_unwinder_free(struct live_unwinder *unwinder)
{
    if (!unwinder)
        return;
    resolver_free(&unwinder->resolver);
    machine_free(&unwinder->machine);
    frame_table_free(unwinder->frames);
    object_store_free(unwinder->objects);
    vec_free(&unwinder->chain);
    free(unwinder);
}

static void build_chain(struct live_unwinder *unwinder, const struct sample *sample)
{
    u64_vec *chain = &unwinder->chain;
    size_t user_at = 0;
    chain->count = 0;
    for (; user_at < sample->chain_length && sample->chain[user_at] != (u64)PERF_CONTEXT_USER;
         user_at++)
        vec_push(chain, sample->chain[user_at]);
    if (!sample_has_stack_dump(sample))
        return;
    vec_push(chain, (u64)PERF_CONTEXT_USER);
    machine_advance(&unwinder->machine, sample->origin.time);
    struct thread_snapshot snapshot =
        machine_snapshot(&unwinder->machine, sample->origin.pid, sample->origin.tid);
    enum unwind_end end = unwind_sample(&unwinder->resolver, unwinder->objects->arch,
                                        snapshot.user_space, sample, chain);
    /* For a 32-bit thread, the kernel's walk of the frame pointers is the best there is. */
    for (size_t i = user_at + 2; end == UNWIND_UNSUPPORTED && i < sample->chain_length; i++)
        vec_push(chain, sample->chain[i] - 1);
}

void live_unwinder_pass(struct live_unwinder *unwinder, const struct event *event,
                        const struct record *record, struct text *out)
{
    struct sample sample;
    if (record->type != PERF_RECORD_SAMPLE)
        machine_apply(&unwinder->machine, record, record_time(event, record));
    if (record->type != PERF_RECORD_SAMPLE || !event || !sampling_unwinds(&event->attr) ||
        !sample_parse(&sample, event, record)) {
        text_bytes(out, record, record->size);
        return;
    }
    build_chain(unwinder, &sample);
    sample_encode_unwound(out, &sample, unwinder->chain.items, unwinder->chain.count);
}
