#include "session/hits.h"

/* Neighbouring frames are often in one mapping, so the last one found is tried first. */
static void mark(hit_objects *hits, const struct thread_snapshot *snapshot, u64 address,
                 const struct mapping **recent)
{
    if (*recent && address - (*recent)->start < (*recent)->end - (*recent)->start)
        return;
    const struct mapping *mapping = space_find(snapshot->user_space, address);
    mapping = mapping ? mapping : space_find(snapshot->kernel_space, address);
    if (!mapping)
        return;
    *recent = mapping;
    vec_extend(hits, (size_t)mapping->object->index + 1);
    hits->items[mapping->object->index] = true;
}

static void mark_sample(struct worker *worker, const struct observation *observation)
{
    const struct sample *sample = &observation->sample;
    const struct thread_snapshot *snapshot = &observation->snapshot;
    const struct mapping *recent = NULL;
    mark(worker->state, snapshot, sample->ip, &recent);
    for (size_t i = 0; i < sample->chain_length; i++)
        if (sample->chain[i] < (u64)PERF_CONTEXT_MAX)
            mark(worker->state, snapshot, sample->chain[i], &recent);
    for (size_t i = 0; i < sample->branch_count; i++) {
        mark(worker->state, snapshot, sample->branches[i].from, &recent);
        mark(worker->state, snapshot, sample->branches[i].to, &recent);
    }
}

static void *start_marking(UNUSED void *context)
{
    return alloc_one(hit_objects);
}

static void merge_marks(void *context, void *state)
{
    hit_objects *total = context, *part = state;
    vec_extend(total, part->count);
    for (size_t i = 0; i < part->count; i++)
        total->items[i] |= part->items[i];
    vec_free(part);
    free(part);
}

struct error *hits_find(struct session *session, hit_objects *hits)
{
    return session_run(session, &(struct consumer){.context = hits,
                                                   .worker_start = start_marking,
                                                   .worker_end = merge_marks,
                                                   .sample = mark_sample});
}
