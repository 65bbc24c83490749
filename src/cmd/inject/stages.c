/* The chain of transformations. */
#include "cmd/inject/inject.h"

/* In the order that records pass through them. */
static const struct transform *const transforms[] = {
    &itrace_transform,    &unwind_transform, &sched_stat_transform,
    &build_ids_transform, &jit_transform, /* last, because the snapshots do not show the mappings
                                             that it adds */
};

void stages_create(struct injection *injection)
{
    struct stage *stage = injection->stages = alloc_array(struct stage, COUNT_OF(transforms) + 1);
    for (size_t i = 0; i < COUNT_OF(transforms); i++)
        if (transforms[i]->wanted(injection->settings))
            *stage++ = (struct stage){injection, transforms[i],
                                      alloc_zeroed(1, transforms[i]->state_size + 1)};
    stage->injection = injection;
}

void stages_free(struct injection *injection)
{
    for (struct stage *stage = injection->stages; stage->transform; stage++) {
        if (stage->transform->free)
            stage->transform->free(stage->state);
        free(stage->state);
    }
    free(injection->stages);
}

struct error *stages_deliver(struct stage *first, const struct observation *observation)
{
    for (struct stage *stage = first; stage->transform; stage++)
        if (stage->transform->record)
            return stage->transform->record(stage, observation);
    return injection_write(first->injection, observation->sample.record);
}

struct error *stages_announce_event(struct stage *first, struct event *event)
{
    for (struct stage *stage = first; stage->transform; stage++)
        if (stage->transform->event)
            TRY(stage->transform->event(stage, event));
    struct writer *writer = first->injection->writer;
    return writer ? writer_add_event(writer, event) : NULL;
}

struct error *stage_pass(struct stage *stage, const struct observation *observation)
{
    return stages_deliver(stage + 1, observation);
}

struct error *stage_add(struct stage *stage, struct span records,
                        const struct thread_snapshot *snapshot)
{
    for (size_t at = 0; at < records.size;) {
        const struct record *record = (const struct record *)(records.data + at);
        const struct event *event = recording_event_of(stage->injection->output, record);
        struct observation observation = {
            .snapshot =
                snapshot ? *snapshot : machine_snapshot(&stage->injection->session->machine, 0, 0)};
        sample_of_any_record(&observation.sample, event, record);
        TRY(stage_pass(stage, &observation));
        at += record->size + record_payload_size(record);
    }
    return NULL;
}
