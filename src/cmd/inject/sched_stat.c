/*
 * inject -s. A sched_stat event says how long a task slept, but fires in whoever woke it. It is
 * replaced by the task's last sched_switch sample, which has the stack, with the sleep as its
 * period.
 */
#include "cmd/inject/inject.h"
#include "perfdata/tracing_data.h"

#include <stdio.h>

struct last_switch {
    struct text record; /* empty after the task has exited */
    const struct event *event;
    struct thread_snapshot snapshot;
};

struct sleeps {
    struct map switches;    /* by thread id */
    struct map pid_offsets; /* by tracepoint id */
};

static bool wanted(const struct inject_settings *settings)
{
    return settings->sched_stat;
}

static struct error *find_pid_field(struct stage *stage, const struct event *event)
{
    struct sleeps *sleeps = stage->state;
    struct tracing_data tracing;
    tracing_data_parse(stage->injection->output->features[FEATURE_TRACING_DATA], &tracing);
    const struct tracepoint_format *format = tracing_data_find(&tracing, event->attr.config);
    AUTO_FREE char *text =
        format ? alloc_substring((const char *)format->text.data, format->text.size) : NULL;
    tracing_data_free(&tracing);
    const char *field = text ? strstr(text, " pid;") : NULL;
    const char *offset = field ? strstr(field, "offset:") : NULL;
    if (!offset || !(event->attr.sample_type & PERF_SAMPLE_RAW))
        return error_new("the recording does not say which task each %s is about", event->name);
    map_slot(&sleeps->pid_offsets, event->attr.config, 0)->number =
        strtoull(offset + strlen("offset:"), NULL, 10);
    return NULL;
}

static struct error *check_event(struct stage *stage, struct event *event)
{
    u64 needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    if (string_equals(event->name, "sched:sched_switch") &&
        (event->attr.sample_type & needed) != needed)
        return error_new("-s needs the thread, time and period of each sched:sched_switch");
    return string_starts(event->name, "sched:sched_stat_") ? find_pid_field(stage, event) : NULL;
}

static struct error *replay_switch(struct stage *stage, const struct sample *sleep)
{
    const struct sleeps *sleeps = stage->state;
    struct cursor raw = cursor_over(sleep->raw.data, sleep->raw.size);
    cursor_skip(&raw, map_get(&sleeps->pid_offsets, sleep->event->attr.config, 0).number);
    struct last_switch *last = map_get(&sleeps->switches, cursor_u32(&raw), 0).pointer;
    if (raw.failed || !last || !last->record.size)
        return NULL;
    u64 type = last->event->attr.sample_type;
    u64 before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    u64 before_period = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                        PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    unaligned_u64 *fields = (unaligned_u64 *)((struct record *)last->record.data)->body;
    if (type & PERF_SAMPLE_TIME)
        fields[__builtin_popcountll(type & before_time)] = sleep->origin.time;
    if (type & PERF_SAMPLE_PERIOD)
        fields[__builtin_popcountll(type & before_period)] = sleep->period;
    return stage_add(stage, text_span(&last->record), &last->snapshot);
}

static struct error *merge(struct stage *stage, const struct observation *observation)
{
    const struct sample *sample = &observation->sample;
    const char *name = observation_is_sample(observation) ? sample->event->name : "";
    if (string_starts(name, "sched:sched_stat_"))
        return replay_switch(stage, sample);
    bool is_switch = string_equals(name, "sched:sched_switch");
    if (!is_switch && !string_equals(name, "sched:sched_process_exit"))
        return stage_pass(stage, observation);
    struct sleeps *sleeps = stage->state;
    union map_value *slot = map_slot(&sleeps->switches, (u32)sample->origin.tid, 0);
    if (!slot->pointer)
        slot->pointer = alloc_one(struct last_switch);
    struct last_switch *last = slot->pointer;
    last->record.size = 0;
    last->event = sample->event;
    last->snapshot = observation->snapshot;
    if (is_switch)
        text_bytes(&last->record, sample->record, sample->record->size);
    return NULL;
}

static void free_state(void *state)
{
    struct sleeps *sleeps = state;
    for (size_t i = 0; i < sleeps->switches.capacity; i++) {
        struct last_switch *last = sleeps->switches.entries[i].value.pointer;
        if (last)
            text_free(&last->record);
        free(last);
    }
    map_free(&sleeps->switches);
    map_free(&sleeps->pid_offsets);
}

const struct transform sched_stat_transform = {
    .wanted = wanted,
    .state_size = sizeof(struct sleeps),
    .needs_order = true,
    .event = check_event,
    .record = merge,
    .free = free_state,
};
