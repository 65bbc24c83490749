/* --itrace: stores the samples that a hardware trace makes, in place of the trace. */
#include "cmd/inject/inject.h"
#include "perfdata/features.h"

/* The records are already in order. Rounds let a reader know that without keeping them all. */
#define RECORDS_PER_ROUND 16384

static bool wanted(const struct inject_settings *settings)
{
    return settings->analysis.itrace;
}

static struct error *start(struct stage *stage)
{
    struct injection *injection = stage->injection;
    if (!injection->session->trace)
        return error_new("--itrace: the recording has no Intel PT or BTS trace");
    if (recording_sample_type(injection->output) & PERF_SAMPLE_BRANCH_STACK)
        recording_set_feature(injection->output, FEATURE_BRANCH_STACK, (struct span){0});
    return NULL;
}

/* The trace's own event stays, for the records that have its id; but it no longer traces. */
static struct error *retire_tracer(struct stage *stage, struct event *event)
{
    if (event->attr.type != trace_pmu_type(stage->injection->session->trace))
        return NULL;
    event->attr.type = PERF_TYPE_SOFTWARE;
    event->attr.config = PERF_COUNT_SW_DUMMY;
    recording_name_event(stage->injection->output, event, "dummy");
    return NULL;
}

static struct error *take(struct stage *stage, const struct observation *observation)
{
    u32 type = observation->sample.record->type;
    u64 *count = stage->state;
    bool is_recorded_sample = type == PERF_RECORD_SAMPLE && !observation->trace;
    if (type == RECORD_AUXTRACE || type == RECORD_AUXTRACE_INFO || type == PERF_RECORD_AUX ||
        type == RECORD_FINISHED_ROUND || (is_recorded_sample && stage->injection->settings->strip))
        return NULL;
    static const struct record round = {RECORD_FINISHED_ROUND, 0, sizeof(round)};
    if (++*count % RECORDS_PER_ROUND == 0)
        TRY(stage_add(stage, (struct span){(const u8 *)&round, sizeof(round)}, NULL));
    return stage_pass(stage, observation);
}

const struct transform itrace_transform = {
    .wanted = wanted,
    .state_size = sizeof(u64),
    .needs_order = true,
    .start = start,
    .event = retire_tracer,
    .record = take,
};
