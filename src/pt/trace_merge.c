/* The second pass: decodes segments as they are needed, and merges their flows by time. */
#include "pt/trace_state.h"

#include "base/file.h"

/* How much of a lane to decode at once: enough to share out, and little enough to stay in cache. */
#define BYTES_PER_WORKER (32 * KIB)

struct wave {
    struct trace *trace;
    struct lane *lane;
    size_t next;
    struct segment *slots[4 * PIPELINE_MAX_WORKERS];
};

static bool hand_out(void *context, unsigned slot)
{
    struct wave *wave = context;
    if (wave->next == wave->lane->decoded)
        return false;
    wave->slots[slot] = &wave->lane->segments.items[wave->next++];
    return true;
}

static void decode(void *context, unsigned worker, unsigned slot)
{
    struct wave *wave = context;
    struct trace *trace = wave->trace;
    /* A copy, because its neighbours are being written by other cores. */
    struct segment segment = *wave->slots[slot];
    segment.items.count = segment.snapshots.count = segment.undecoded = 0;
    (trace->info.kind == TRACE_INTEL_PT ? pt_decode : bts_decode)(&trace->decoding,
                                                                  &trace->caches[worker], &segment);
    *wave->slots[slot] = segment;
}

static bool account(void *context, unsigned slot)
{
    struct wave *wave = context;
    struct trace *trace = wave->trace;
    const struct segment *segment = wave->slots[slot];
    trace->total_bytes += segment->size;
    trace->undecoded_bytes += segment->undecoded;
    if (trace->log >= 0 && trace->info.kind == TRACE_INTEL_PT) {
        AUTO_TEXT text = {0};
        text_format(&text, "cpu %d tid %d offset %#" PRIx64 "\n", segment->cpu, segment->tid,
                    segment->offset);
        pt_describe_packets((struct span){(const u8 *)segment->bytes.data, segment->size}, &text);
        file_write_all(trace->log, text.data, text.size);
    }
    return true;
}

static void decode_more(struct trace *trace, struct lane *lane, size_t budget)
{
    lane->decoded = lane->segment = lane->item = 0;
    for (size_t size = 0; size < budget; size += lane->segments.items[lane->decoded++].size) {
        vec_extend(&lane->segments, lane->decoded + 1);
        if (!trace_queue_cut(&lane->queue, trace->info.kind, &lane->segments.items[lane->decoded]))
            break;
    }
    struct wave wave = {trace, lane};
    unsigned workers = (unsigned)MIN(trace->workers, MAX(lane->decoded, 1));
    pipeline_run(&(struct pipeline){&wave, workers, hand_out, decode, account});
}

/* Moves on to the lane's next item, if it is past the end of a segment. */
static void settle(struct trace *trace, struct lane *lane, size_t budget)
{
    for (;; lane->segment++, lane->item = 0) {
        if (lane->segment >= lane->decoded)
            decode_more(trace, lane, budget);
        if (!lane->decoded) {
            lane->time = UINT64_MAX;
            return;
        }
        const struct segment *segment = &lane->segments.items[lane->segment];
        if (lane->item < segment->items.count) {
            lane->time = MAX(lane->time, MIN(segment->items.items[lane->item].time, TIMELESS));
            return;
        }
    }
}

void trace_begin(struct trace *trace)
{
    trace_prepare_lanes(trace);
    /* One segment is enough to place a lane, which may not be needed for a long time. */
    vec_each (lane, &trace->lanes)
        settle(trace, *lane, 1);
}

static void take_items(struct trace *trace, struct lane *lane, u64 last_time, size_t limit,
                       const struct trace_sink *sink)
{
    struct segment *segment = &lane->segments.items[lane->segment];
    size_t end = MIN(segment->items.count, lane->item + limit);
    do {
        struct flow_item *item = &segment->items.items[lane->item++];
        /* A TSC packet may correct an estimate that had run ahead. */
        lane->time = item->time = MAX(lane->time, MIN(item->time, TIMELESS));
        synthesis_take(&trace->synthesis, &lane->state, segment, item, sink);
    } while (lane->item < end && segment->items.items[lane->item].time <= last_time);
    settle(trace, lane, BYTES_PER_WORKER * trace->workers);
}

bool trace_produce(struct trace *trace, u64 time, size_t limit, const struct trace_sink *sink)
{
    struct lane *first = NULL;
    u64 second_time = UINT64_MAX;
    vec_each (slot, &trace->lanes) {
        struct lane *lane = *slot;
        bool is_earlier = !first || lane->time < first->time;
        if (first)
            second_time = MIN(second_time, is_earlier ? first->time : lane->time);
        first = is_earlier ? lane : first;
    }
    u64 first_time = first ? first->time : UINT64_MAX;
    if (trace->next_truncation < trace->truncations.count) {
        const struct truncation *truncation = &trace->truncations.items[trace->next_truncation];
        if (truncation->error.time < MIN(time, first_time) ||
            (first_time == UINT64_MAX && time == UINT64_MAX)) {
            trace->next_truncation++;
            synthesis_report(&trace->synthesis, truncation->cpu, &truncation->error,
                             &truncation->snapshot, sink);
            return true;
        }
        second_time = MIN(second_time, truncation->error.time);
    }
    if (first_time >= time)
        return false;
    take_items(trace, first, MIN(second_time, time - 1), limit, sink);
    return true;
}
