#include "pt/trace_state.h"

#include "base/file.h"
#include "perfdata/tracing_data.h"

#include <fcntl.h>

#define LOG_NAME "intel_pt.log"
#define FILES_NAMED 5

static bool lacks_time(const struct trace *trace, const struct event *traced)
{
    const u64 *info = trace->info.words;
    bool lacks = trace->options.timeless || !trace->decoding.conversion.usable ||
                 !(traced->attr.config & info[INFO_TSC_BIT]);
    vec_each (event, &trace->recording->events)
        lacks |= !((*event)->attr.sample_type & PERF_SAMPLE_TIME);
    return lacks;
}

static void find_switch_event(struct trace *trace)
{
    CLEANUP(tracing_data_free) struct tracing_data tracing;
    tracing_data_parse(trace->recording->features[FEATURE_TRACING_DATA], &tracing);
    vec_each (event, &trace->recording->events) {
        const struct tracepoint_format *format = tracing_data_find(&tracing, (*event)->attr.config);
        if (!format || !string_equals((*event)->name, "sched:sched_switch"))
            continue;
        AUTO_FREE char *text = alloc_substring((const char *)format->text.data, format->text.size);
        const char *field = strstr(text, " next_pid;"),
                   *offset = field ? strstr(field, "offset:") : NULL;
        trace->switch_event = offset ? *event : NULL;
        trace->next_pid_offset = offset ? strtoul(offset + strlen("offset:"), NULL, 10) : 0;
    }
}

static struct error *set_up(struct trace *trace, struct recording *recording)
{
    const u64 *info = trace->info.words;
    const struct event *traced = NULL;
    vec_each (event, &recording->events)
        traced = !traced && (*event)->attr.type == info[INFO_PMU_TYPE] ? *event : traced;
    if (!traced)
        return error_new("the hardware trace belongs to none of the events; add --no-itrace");
    if (trace->info.kind == TRACE_INTEL_PT && pt_unavailable())
        return error_new("cannot decode Intel PT: %s; add --no-itrace", pt_unavailable());
    struct decoding *decoding = &trace->decoding;
    *decoding =
        (struct decoding){&trace->info, &trace->history, recording->cpuid, traced->attr.config};
    time_conversion_init(&decoding->conversion, info[INFO_TIME_SHIFT], info[INFO_TIME_MULTIPLIER],
                         info[INFO_TIME_ZERO]);
    decoding->conversion.usable &= info[INFO_HAS_TIME_ZERO] != 0;
    decoding->timeless = lacks_time(trace, traced);
    if (info[INFO_SWITCH_SOURCE] == 1)
        find_switch_event(trace);
    if (trace->options.logs &&
        (trace->log = open(LOG_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) < 0)
        return error_errno("cannot create " LOG_NAME);
    return synthesis_init(&trace->synthesis, &trace->options, decoding, recording, traced);
}

struct error *trace_open(const struct record *info, const struct itrace_options *options,
                         struct recording *recording, struct machine *machine, unsigned workers,
                         struct trace **opened)
{
    struct trace_info parsed;
    if (!trace_info_parse(&parsed, info))
        return error_new("the hardware trace's description is damaged; add --no-itrace");
    if (parsed.kind == TRACE_UNKNOWN)
        return NULL;
    struct trace *trace = *opened = alloc_one(struct trace);
    trace->options = *options;
    trace->info = parsed;
    trace->machine = machine;
    trace->recording = recording;
    trace->workers = workers;
    trace->log = -1;
    return set_up(trace, recording);
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    task_pool_free(trace->pool);
    vec_each (lane, &trace->lanes)
        lane_free(*lane);
    for (unsigned i = 0; i < trace->workers; i++)
        block_cache_free(&trace->caches[i]);
    vec_free(&trace->lanes);
    vec_free(&trace->truncations);
    map_free(&trace->lanes_by_owner);
    synthesis_free(&trace->synthesis);
    history_free(&trace->history);
    file_close(&trace->log);
    free(trace);
}

u32 trace_pmu_type(const struct trace *trace)
{
    return (u32)trace->info.words[INFO_PMU_TYPE];
}

const struct record *trace_extend_sample(struct trace *trace, const struct record *record,
                                         const struct event *event, const struct thread *thread)
{
    return synthesis_extend(&trace->synthesis, record, event, thread);
}

static int compare_wants(const void *left, const void *right)
{
    const struct map_entry *a = left, *b = right;
    const struct object *first = (const void *)a->first, *second = (const void *)b->first;
    if (a->value.number != b->value.number)
        return COMPARE(b->value.number, a->value.number);
    return COMPARE(first ? first->index + 1 : 0, second ? second->index + 1 : 0);
}

static void explain_missing_code(const struct map *by_object, struct notices *notices)
{
    AUTO_VEC VEC(struct map_entry) wanted = {0};
    for (size_t i = 0; i < by_object->capacity; i++)
        if (by_object->entries[i].value.number)
            vec_push(&wanted, by_object->entries[i]);
    vec_sort(&wanted, compare_wants);
    AUTO_TEXT list = {0};
    for (size_t i = 0; i < MIN(wanted.count, FILES_NAMED); i++) {
        const struct object *object = (const void *)wanted.items[i].first;
        text_format(&list, "%s%s (%" PRIu64 ")", i ? ", " : "",
                    !object ? "unmapped memory"
                    : object->recorded.kind == OBJECT_PERF_MAP
                        ? "JIT code that no jitdump describes"
                        : object->recorded.path,
                    wanted.items[i].value.number);
    }
    if (wanted.count > FILES_NAMED)
        text_format(&list, " and %zu more", wanted.count - FILES_NAMED);
    if (wanted.count)
        notices_add(
            notices,
            "the trace needs the code of %s; give binaries with --symfs, and the kernel with "
            "--vmlinux or record --kcore",
            text_string(&list));
}

void trace_explain(const struct trace *trace, struct notices *notices)
{
    static const char *const causes[TRACE_ERROR_LIMIT] = {
        [TRACE_BAD_PACKET] = "bad packets",
        [TRACE_NO_CODE] = "in missing code",
        [TRACE_MISMATCH] = "where the code differs from what ran",
        [TRACE_OVERFLOW] = "overflows in the processor (trace less, with --filter)",
        [TRACE_LOST] = "full buffers (record with a larger -m,PAGES)",
        [TRACE_ENDLESS_LOOP] = "endless loops"};
    const struct trace_losses *losses = &trace->synthesis.losses;
    AUTO_TEXT list = {0};
    u64 total = 0;
    for (unsigned code = 0; code < TRACE_ERROR_LIMIT; code++) {
        if (losses->counts[code])
            text_format(&list, "%s%" PRIu64 " %s", total ? ", " : "", losses->counts[code],
                        causes[code]);
        total += losses->counts[code];
    }
    if (total)
        notices_add(notices,
                    "%" PRIu64 " instruction trace errors, and %.1f%% of the stored trace was not "
                    "decoded: %s",
                    total,
                    100.0 * (double)trace->undecoded_bytes / (double)MAX(trace->total_bytes, 1),
                    text_string(&list));
    explain_missing_code(&losses->by_object, notices);
    if (trace->decoding.timeless && trace->info.words[INFO_PER_CPU])
        notices_add(notices, "the trace is per CPU and has no times, so its threads may be wrong; "
                             "record with tsc=1 or --per-thread");
}
