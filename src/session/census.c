#include "session/census.h"

/* Throttling ends at the next timer tick. A longer gap means that the thread was not running. */
#define LONGEST_TICK (10 * NS_PER_MS)

static double samples_per_second(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    if (attr->freq)
        return (double)attr->sample_freq;
    bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
    return is_clock && attr->sample_period ? (double)NS_PER_SECOND / (double)attr->sample_period
                                           : 0;
}

static void observe_throttle(struct census *census, const struct event *event,
                             const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    u64 time = cursor_u64(&cursor);
    cursor_skip(&cursor, sizeof(u64));
    union map_value *since = map_slot(&census->throttled_since, cursor_u64(&cursor), 0);
    if (record->type == PERF_RECORD_UNTHROTTLE && since->number && since->number < time) {
        u64 duration = MIN(time - since->number, LONGEST_TICK);
        census->throttled_time += duration;
        census->throttled_samples +=
            event ? samples_per_second(event) * (double)duration / NS_PER_SECOND : 0;
    }
    since->number = record->type == PERF_RECORD_THROTTLE && time ? time : UINT64_MAX;
}

void census_observe(struct census *census, const struct event *event, const struct record *record)
{
    if (record->type == PERF_RECORD_LOST) {
        census->lost_records += lost_record_count(record);
    } else if (record->type == PERF_RECORD_LOST_SAMPLES) {
        census->lost_samples += lost_record_count(record);
        if (event)
            census_of_event(census, event)->lost += lost_record_count(record);
    } else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
        observe_throttle(census, event, record);
    } else if (record->type == RECORD_AUXTRACE_INFO) {
        struct cursor cursor = record_cursor(record);
        census->aux_kind = cursor_u32(&cursor);
    }
}

const char *census_aux_name(const struct census *census)
{
    static const char *const names[] = {"a hardware trace of an unknown kind",
                                        "an Intel PT trace",
                                        "an Intel BTS trace",
                                        "an Arm CoreSight trace",
                                        "Arm SPE data",
                                        "s390 CPU-measurement samples",
                                        "a HiSilicon PTT trace",
                                        "a PowerPC dispatch trace"};
    /* simpleperf has a number of its own for the same trace. */
    const u32 coresight = 3, simpleperf_coresight = 100;
    u32 kind = census->aux_kind == simpleperf_coresight ? coresight : census->aux_kind;
    return names[kind < COUNT_OF(names) ? kind : 0];
}

static void explain_throttling(const struct census *census, struct notices *notices)
{
    AUTO_TEXT share = {0};
    double missed = census->throttled_samples;
    if (missed > 0)
        text_format(&share, ", losing about %.1f%% of the samples",
                    100 * missed / (missed + (double)census->samples));
    notices_add(notices,
                "the kernel throttled sampling %" PRIu64
                " times, for %.1f ms in all%s; lower -F or raise -c",
                census->records[PERF_RECORD_THROTTLE], (double)census->throttled_time / NS_PER_MS,
                text_string(&share));
}

void census_explain(const struct census *census, struct notices *notices)
{
    u64 lost = MAX(census->lost_records, census->lost_samples);
    double share = lost ? 100.0 * (double)lost / ((double)lost + (double)census->samples) : 0;
    if (lost)
        notices_add(notices, "%" PRIu64 " samples (%.2f%%) were lost %s", lost, share,
                    census->lost_records
                        ? "because a buffer was full; record with a larger -m or a lower -F"
                        : "in the kernel or the hardware; record with a lower -F or a larger -m");
    if (census->records[PERF_RECORD_THROTTLE])
        explain_throttling(census, notices);
    if (census->missing_user_stacks)
        notices_add(notices,
                    "%" PRIu64
                    " samples lack their user stacks, which the kernel was to write when "
                    "the thread returned to user mode; it exited first, or the record was lost",
                    census->missing_user_stacks);
    if (census->unknown_records)
        notices_add(notices,
                    "skipped %" PRIu64 " records of a kind that this version of sear does not know",
                    census->unknown_records);
    if (census->malformed_records)
        notices_add(notices,
                    "skipped %" PRIu64 " damaged records, which are shorter than their fields",
                    census->malformed_records);
    if (census->orphan_samples)
        notices_add(notices,
                    "skipped %" PRIu64 " samples of events that the recording does not describe",
                    census->orphan_samples);
}

void census_free(struct census *census)
{
    vec_free(&census->events);
    map_free(&census->throttled_since);
}
