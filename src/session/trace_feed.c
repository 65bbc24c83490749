#include "session/trace_feed.h"

#define MOST_RECORDS_BEFORE_INFO 4096
#define ITEMS_PER_CALL 128
#define BATCH_COST (32 * KIB)

struct error *trace_feed_open(struct session *session, const struct itrace_options *options)
{
    bool may_have_trace = false;
    vec_each (event, &session->recording->events)
        may_have_trace |= (*event)->attr.type >= PERF_TYPE_MAX;
    /* It comes before the first record from the kernel, so looking never waits for a workload. */
    while (may_have_trace && session->early_records.count < MOST_RECORDS_BEFORE_INFO) {
        const struct record *record = reader_next(session->reader);
        if (!record)
            break;
        vec_push(&session->early_records, {record, reader_in_preamble(session->reader)});
        if (record->type == RECORD_AUXTRACE_INFO)
            return trace_open(record, options, session->recording, &session->machine,
                              session->worker_count, &session->trace);
        if (record->type < RECORD_FIRST_TOOL_TYPE || record->type == RECORD_FINISHED_INIT)
            break;
    }
    return NULL;
}

static void observe_jit_code(void *context, const struct jit_change *change)
{
    struct trace_feed *feed = context;
    trace_observe_jit_code(feed->trace, change->time, change->thread);
    if (feed->other_observer.observe)
        feed->other_observer.observe(feed->other_observer.context, change);
}

/* Returns false if the session must first apply a record that describes the recording. */
static bool hold_everything(struct trace_feed *feed, struct sequencer *sequencer)
{
    struct machine *machine = &sequencer->session->machine;
    if (!feed->is_observing) {
        feed->is_observing = true;
        feed->trace = sequencer->session->trace;
        feed->other_observer = machine->jit;
        machine->jit.observe = observe_jit_code;
        machine->jit.context = feed;
    }
    for (bool more = true; more;) {
        struct batch batch = {0};
        more = sequencer_fill(sequencer, &batch);
        if (batch.items.count)
            vec_push(&feed->held, batch);
        else
            batch_free(&batch);
    }
    if (sequencer->late_metadata)
        return false;
    machine_advance(machine, TIMELESS);
    machine->jit.observe = feed->other_observer.observe;
    machine->jit.context = feed->other_observer.context;
    trace_begin(feed->trace);
    return feed->has_begun = true;
}

struct destination {
    struct sequencer *sequencer;
    struct batch *batch;
};

static void add_made(void *context, const struct record *record, const struct event *event,
                     const struct thread_snapshot *snapshot, const struct trace_detail *detail)
{
    struct destination *to = context;
    const struct consumer *consumer = to->sequencer->consumer;
    struct census *census = &to->sequencer->session->census;
    if (!detail && !consumer->lossless && !consumer->wanted_records[record->type])
        return;
    struct trace_detail *memory =
        arena_alloc(&to->batch->made_records, sizeof(*memory) + record->size);
    memcpy(memory + 1, record, record->size);
    vec_push(&to->batch->items, {(const struct record *)(memory + 1), event, *snapshot,
                                 .share = detail ? SHARE_TRACED : 0});
    to->batch->cost += record->size;
    if (!detail)
        return;
    *memory = *detail;
    census->samples++;
    census_of_event(census, event)->samples++;
}

static void replay(struct trace_feed *feed, const struct batch *from, struct batch_item item,
                   struct batch *batch)
{
    if (item.share && item.share != SHARE_INSPECTED) {
        vec_push(&batch->shares, from->shares.items[item.share - 1]);
        item.share = (u32)batch->shares.count;
    }
    if (item.stitched) {
        const u64 *callers = from->stitched.items + item.stitched;
        item.stitched = (u32)batch->stitched.count + 1;
        for (const u64 *word = callers - 1; word < callers + callers[-1]; word++)
            vec_push(&batch->stitched, *word);
    }
    if (item.record->type == PERF_RECORD_SAMPLE && item.event && item.snapshot.thread) {
        const struct record *extended =
            trace_extend_sample(feed->trace, item.record, item.event, item.snapshot.thread);
        if (extended != item.record)
            item.record = arena_copy(&batch->made_records, extended, extended->size);
    }
    vec_push(&batch->items, item);
    batch->cost += MIN(item.record->size, KIB);
}

bool trace_feed_fill(struct trace_feed *feed, struct sequencer *sequencer, struct batch *batch)
{
    if (!feed->has_begun && !hold_everything(feed, sequencer))
        return false;
    batch_clear(batch);
    struct trace_sink sink = {&(struct destination){sequencer, batch}, add_made};
    while (batch->cost < BATCH_COST) {
        const struct batch *from =
            feed->next_batch < feed->held.count ? &feed->held.items[feed->next_batch] : NULL;
        const struct batch_item *item = from ? &from->items.items[feed->next_item] : NULL;
        u64 time = item ? record_time(item->event, item->record) : UINT64_MAX;
        if (trace_produce(feed->trace, item && time == NO_TIME ? 0 : time, ITEMS_PER_CALL, &sink))
            continue;
        if (!item)
            break;
        replay(feed, from, *item, batch);
        if (++feed->next_item == from->items.count) {
            feed->next_batch++;
            feed->next_item = 0;
        }
    }
    return batch->items.count > 0;
}

void trace_feed_free(struct trace_feed *feed)
{
    vec_each (batch, &feed->held)
        batch_free(batch);
    vec_free(&feed->held);
}
