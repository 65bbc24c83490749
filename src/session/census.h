/* Counts of what a recording holds, and of what the kernel says it had to leave out. */
#pragma once

#include "base/notices.h"
#include "perfdata/records.h"
#include "perfdata/simpleperf.h"

struct event_census {
    u64 samples, lost;
};

struct census {
    u64 records[RECORD_TYPE_LIMIT];
    u64 total_records, unknown_records, malformed_records, orphan_samples;
    VEC(struct event_census) events; /* by event index */
    u64 samples;
    u64 lost_records;        /* from LOST: a buffer was full */
    u64 lost_samples;        /* from LOST_SAMPLES, which may count the same losses again */
    u64 missing_user_stacks; /* deferred, and never written */
    u32 aux_kind;            /* from AUXTRACE_INFO */
    u64 throttled_time;
    double throttled_samples;   /* an estimate, for events whose rate is known */
    struct map throttled_since; /* by stream id */
};

static inline void census_count_record(struct census *census, const struct record *record)
{
    census->total_records++;
    if (LIKELY(record->type == PERF_RECORD_SAMPLE) || record_type_name(record->type))
        census->records[record->type]++;
    else if (!record_is_simpleperf_metadata(record))
        census->unknown_records++;
}

static inline struct event_census *census_of_event(struct census *census, const struct event *event)
{
    vec_extend(&census->events, (size_t)event->index + 1);
    return &census->events.items[event->index];
}

/* Takes note of losses and throttling. `event` may be NULL. */
void census_observe(struct census *census, const struct event *event, const struct record *record);

/* A notice for each kind of loss, with its share and its fix. */
void census_explain(const struct census *census, struct notices *notices);

/* What the recording's AUX data is, with its article. */
const char *census_aux_name(const struct census *census);

void census_free(struct census *census);
