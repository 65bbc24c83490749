#include "session/sequencer.h"

#include "perfdata/features.h"

/* Chosen so that the text made from a batch stays in a core's own cache. */
#define BATCH_COST (48 * KIB)
#define MAX_RECORD_COST KIB
#define RECORDS_AHEAD 8
#define LONGEST_RUN 1024

void sequencer_init(struct sequencer *sequencer, struct session *session,
                    const struct consumer *consumer)
{
    const struct recording *recording = session->recording;
    *sequencer = (struct sequencer){.session = session, .consumer = consumer};
    sequencer->stitcher.ring_size = session->lbr_size;
    sequencer->unordered = recording->events.count &&
                           !recording->events.items[0]->attr.sample_id_all &&
                           !reader_layout(session->reader)->is_pipe;
    sequencer->unordered |= consumer->unordered;
}

void sequencer_free(struct sequencer *sequencer)
{
    order_free(&sequencer->order);
    stitcher_free(&sequencer->stitcher);
    deferred_free(&sequencer->deferred);
    map_free(&sequencer->counter_values);
}

void batch_clear(struct batch *batch)
{
    batch->items.count = batch->shares.count = batch->stitched.count = batch->cost = 0;
    arena_free(&batch->made_records);
}

void batch_free(struct batch *batch)
{
    vec_free(&batch->items);
    vec_free(&batch->shares);
    vec_free(&batch->stitched);
    arena_free(&batch->made_records);
    text_free(&batch->out);
}

static inline void add_item(struct batch *batch, const struct batch_item *item)
{
    vec_push(&batch->items, *item);
    batch->cost += MIN(item->record->size, MAX_RECORD_COST);
}

static inline void add_sample(struct sequencer *sequencer, struct batch *batch,
                              const struct batch_item *item, const struct event *counted)
{
    struct census *census = &sequencer->session->census;
    census->samples++;
    census_of_event(census, counted)->samples++;
    add_item(batch, item);
}

/* A sample that read counters stands for each of them, by how much it grew since its last reading.
 */
static void add_counter_shares(struct sequencer *sequencer, struct batch *batch,
                               struct batch_item item)
{
    struct session *session = sequencer->session;
    struct sample sample;
    if (!sample_parse(&sample, item.event, item.record)) {
        session->census.malformed_records++;
        return;
    }
    const struct counter_values *values = &sample.counters;
    for (size_t i = 0; i < values->count; i++) {
        const unaligned_u64 *words = values->words + i * values->stride;
        u64 id = values->id_at ? words[values->id_at] : sample.origin.id;
        const struct event *event =
            values->id_at ? recording_event_by_id(session->recording, id) : item.event;
        /* Each thread that inherited a counter has its own value under the same id. */
        union map_value *last = map_slot(&sequencer->counter_values, id,
                                         item.event->attr.inherit ? (u32)sample.origin.tid : 0);
        u64 period = words[0] - (last->number ? last->number - 1 : 0);
        last->number = MAX(words[0] + 1, 1);
        session->census.orphan_samples += !event;
        if (!event || !period)
            continue;
        vec_push(&batch->shares, {event, id, period});
        item.share = (u32)batch->shares.count;
        add_sample(sequencer, batch, &item, event);
    }
}

static void stitch(struct sequencer *sequencer, struct batch *batch, struct batch_item *item)
{
    struct sample sample;
    if (!event_has_lbr_stack(item->event) || !sample_parse(&sample, item->event, item->record))
        return;
    vec_push(&batch->stitched, 0);
    item->stitched = (u32)batch->stitched.count;
    stitcher_extend(&sequencer->stitcher, item->snapshot.thread, &sample, &batch->stitched);
    batch->stitched.items[item->stitched - 1] = batch->stitched.count - item->stitched;
}

static inline void deliver_sample(struct sequencer *sequencer, struct batch *batch,
                                  struct batch_item *item)
{
    if (UNLIKELY(sequencer->session->stitches_lbr))
        stitch(sequencer, batch, item);
    if (UNLIKELY(item->event->attr.sample_type & PERF_SAMPLE_READ) &&
        !sequencer->consumer->lossless)
        add_counter_shares(sequencer, batch, *item);
    else
        add_sample(sequencer, batch, item, item->event);
}

struct destination {
    struct sequencer *sequencer;
    struct batch *batch;
};

static void deliver_completed(void *context, const struct record *sample, const struct event *event,
                              const struct thread_snapshot *snapshot)
{
    struct destination *to = context;
    deliver_sample(to->sequencer, to->batch,
                   &(struct batch_item){arena_copy(&to->batch->made_records, sample, sample->size),
                                        event, *snapshot});
}

#define SINK(sequencer, batch)                                                                     \
    (&(struct deferred_sink){deliver_completed, &(struct destination){sequencer, batch}})

static void show_inspector(struct sequencer *sequencer, struct batch *batch,
                           const struct event *event, const struct record *record)
{
    if (sequencer->consumer->inspect)
        add_item(batch, &(struct batch_item){record, event, .share = SHARE_INSPECTED});
}

static void deliver_other(struct sequencer *sequencer, struct batch *batch,
                          const struct event *event, const struct record *record)
{
    struct session *session = sequencer->session;
    bool valid = machine_apply(&session->machine, record, record_time(event, record));
    if (record->type == RECORD_CALLCHAIN_DEFERRED && !sequencer->consumer->lossless)
        valid = deferred_complete(&sequencer->deferred, event, record, SINK(sequencer, batch));
    if (valid && session->trace)
        trace_observe(session->trace, event, record);
    if (valid)
        census_observe(&session->census, event, record);
    else
        session->census.malformed_records++;
    if (sequencer->consumer->lossless || (valid && record->type < RECORD_TYPE_LIMIT &&
                                          sequencer->consumer->wanted_records[record->type])) {
        struct task_ids ids = record_subject(event, record);
        add_item(batch,
                 &(struct batch_item){record, event,
                                      machine_snapshot(&session->machine, ids.pid, ids.tid), 0});
    }
    if (record->type == PERF_RECORD_EXIT && sequencer->consumer->forgets_exited_threads) {
        struct task_ids ids = record_subject(event, record);
        machine_forget_name(&session->machine, machine_thread(&session->machine, ids.pid, ids.tid));
    }
}

/* Some other word where the sample has no address, which does no harm. */
static inline u64 likely_ip(u64 sample_type, const struct record *record)
{
    size_t index = !!(sample_type & PERF_SAMPLE_IDENTIFIER);
    bool fits = sizeof(*record) + (index + 1) * sizeof(u64) <= record->size;
    return fits ? ((const unaligned_u64 *)record->body)[index] : 0;
}

/* Returns the record's event, or NULL. */
static const struct event *deliver(struct sequencer *sequencer, struct batch *batch,
                                   const struct record *record)
{
    struct session *session = sequencer->session;
    const struct event *event = recording_event_of(session->recording, record);
    if (UNLIKELY(sequencer->consumer->inspect) && record->type != RECORD_FINISHED_ROUND)
        show_inspector(sequencer, batch, event, record);
    if (UNLIKELY(record->type != PERF_RECORD_SAMPLE)) {
        deliver_other(sequencer, batch, event, record);
    } else if (UNLIKELY(!event)) {
        session->census.orphan_samples++;
        if (sequencer->consumer->lossless)
            add_item(batch, &(struct batch_item){record, NULL,
                                                 machine_snapshot(&session->machine, -1, -1)});
    } else {
        struct task_ids ids = sample_task(event, record);
        machine_advance(&session->machine, record_time(event, record));
        if (UNLIKELY(session->trace))
            trace_observe(session->trace, event, record);
        struct batch_item item = {record, event,
                                  machine_snapshot(&session->machine, ids.pid, ids.tid),
                                  likely_ip(event->attr.sample_type, record)};
        if (LIKELY(!event_defers_chains(event)) || sequencer->consumer->lossless ||
            !deferred_hold(&sequencer->deferred, event, record, &item.snapshot,
                           SINK(sequencer, batch)))
            deliver_sample(sequencer, batch, &item);
    }
    return event;
}

static void end_round(struct sequencer *sequencer, struct batch *batch, const struct record *marker)
{
    show_inspector(sequencer, batch, NULL, marker);
    order_end_round(&sequencer->order);
    sequencer->round_marker = marker;
    /* This round releases everything that was read before the previous one ended. */
    sequencer->releasable_position = sequencer->round_position;
    sequencer->round_position = reader_position(sequencer->session->reader);
}

static inline const struct record *next_record(struct sequencer *sequencer)
{
    const struct session *session = sequencer->session;
    if (UNLIKELY(sequencer->early_records_taken < session->early_records.count))
        return session->early_records.items[sequencer->early_records_taken++].record;
    return reader_next(session->reader);
}

static bool is_in_preamble(const struct session *session, const struct record *record)
{
    vec_each (early, &session->early_records)
        if (early->record == record)
            return early->in_preamble;
    return reader_in_preamble(session->reader);
}

/*
 * Samples come in long runs that are laid out alike. This and deliver_run do for such a run what
 * the general code would, with all that they need kept in registers.
 */
static void queue_run(struct sequencer *sequencer, const struct event *event)
{
    struct session *session = sequencer->session;
    struct span bytes = reader_peek(session->reader);
    if (!bytes.size || sequencer->early_records_taken < session->early_records.count)
        return;
    keyed_vec *queue = &sequencer->order.queue;
    vec_reserve(queue, LONGEST_RUN);
    struct keyed *first = queue->items + queue->count, *out = first;
    u64 type = event->attr.sample_type, newest = sequencer->order.newest;
    size_t left = bytes.size;
    for (const u8 *at = bytes.data; out < first + LONGEST_RUN && left >= sizeof(struct record);) {
        const struct record *record = (const struct record *)at;
        size_t size = record->size;
        if (record->type != PERF_RECORD_SAMPLE || size > left)
            break;
        u64 time = sample_word_after(record, type, PERF_SAMPLE_TIME, NO_TIME);
        if (!time || time == NO_TIME)
            break;
        prefetch((uintptr_t)at + 2 * RECORDS_AHEAD * size);
        *out++ = (struct keyed){time, {record}};
        newest = MAX(newest, time);
        at += size;
        left -= size;
    }
    size_t count = (size_t)(out - first);
    queue->count += count;
    sequencer->order.newest = newest;
    session->census.total_records += count;
    session->census.records[PERF_RECORD_SAMPLE] += count;
    reader_skip_samples(session->reader, count, bytes.size - left);
}

static void deliver_run(struct sequencer *sequencer, struct batch *batch, const struct event *event)
{
    struct session *session = sequencer->session;
    struct order *order = &sequencer->order;
    u64 type = event->attr.sample_type, jit_time = session->machine.jit.next_time;
    if (sequencer->consumer->inspect || session->trace || session->stitches_lbr ||
        type & PERF_SAMPLE_READ || event_defers_chains(event))
        return;
    const struct keyed *next = order->queue.items + order->taken,
                       *end = next + MIN(order->ready - order->taken, LONGEST_RUN);
    vec_reserve(&batch->items, (size_t)(end - next));
    struct batch_item *first = batch->items.items + batch->items.count, *item = first;
    bool is_only_event = session->recording->events.count == 1;
    struct thread_snapshot snapshot = {0};
    size_t cost = batch->cost;
    for (u64 last_task = 0; next < end && next->key < jit_time && cost < BATCH_COST; next++) {
        const struct record *record = next->pointer;
        if (record->type != PERF_RECORD_SAMPLE ||
            (!is_only_event && recording_event_of(session->recording, record) != event))
            break;
        if (next + RECORDS_AHEAD < end)
            prefetch((uintptr_t)next[RECORDS_AHEAD].pointer);
        u64 task = sample_word_after(record, type, PERF_SAMPLE_TID, UINT64_MAX);
        if (UNLIKELY(task != last_task || item == first)) {
            struct task_ids ids = sample_task(event, record);
            snapshot = machine_snapshot(&session->machine, ids.pid, ids.tid);
            last_task = task;
        }
        cost += MIN(record->size, MAX_RECORD_COST);
        *item++ = (struct batch_item){record, event, snapshot, likely_ip(type, record)};
    }
    size_t count = (size_t)(item - first);
    order->taken += count;
    batch->items.count += count;
    batch->cost = cost;
    session->census.samples += count;
    census_of_event(&session->census, event)->samples += count;
}

/* Queues records until there is something to deliver. */
static void scan(struct sequencer *sequencer, struct batch *batch)
{
    struct session *session = sequencer->session;
    for (const struct record *record; (record = next_record(sequencer));) {
        /* Records tend to be of one size, and each header must arrive before the next is found. */
        prefetch((uintptr_t)record + RECORDS_AHEAD * (size_t)record->size);
        census_count_record(&session->census, record);
        if (LIKELY(record->type < RECORD_FIRST_TOOL_TYPE && !sequencer->unordered)) {
            const struct event *event = recording_event_of(session->recording, record);
            u64 time = record_time(event, record);
            if (LIKELY(time && time != NO_TIME)) {
                order_add(&sequencer->order, time, record);
                if (event && session->recording->events.count == 1)
                    queue_run(sequencer, event);
                continue;
            }
        }
        if (record->type == RECORD_FINISHED_ROUND)
            end_round(sequencer, batch, record);
        else if (record_is_metadata(record) && !is_in_preamble(session, record))
            sequencer->late_metadata = record;
        else
            deliver(sequencer, batch, record);
        return;
    }
    order_end_input(&sequencer->order);
    sequencer->input_ended = true;
}

bool sequencer_fill(struct sequencer *sequencer, struct batch *batch)
{
    batch_clear(batch);
    if (sequencer->applied_metadata)
        deliver(sequencer, batch, sequencer->applied_metadata);
    sequencer->applied_metadata = NULL;
    const struct event *last_event = NULL;
    while (batch->cost < BATCH_COST && !sequencer->late_metadata) {
        const struct keyed *next = order_take(&sequencer->order);
        if (LIKELY(next)) {
            if (sequencer->order.taken + RECORDS_AHEAD < sequencer->order.ready)
                prefetch((uintptr_t)(next[RECORDS_AHEAD].pointer));
            const struct event *event = deliver(sequencer, batch, next->pointer);
            if (event && event == last_event)
                deliver_run(sequencer, batch, event);
            last_event = event;
        } else if (sequencer->round_marker) {
            deliver(sequencer, batch, sequencer->round_marker);
            sequencer->round_marker = NULL;
            sequencer->release_position = sequencer->releasable_position;
            /* Show what there is before waiting for a live recorder; and let memory go. */
            batch->release_position = sequencer->release_position;
            if (reader_is_stream(sequencer->session->reader) || !batch->items.count)
                return true;
        } else if (sequencer->input_ended) {
            deferred_flush(&sequencer->deferred, SINK(sequencer, batch));
            sequencer->session->census.missing_user_stacks = sequencer->deferred.unmatched;
            break;
        } else {
            scan(sequencer, batch);
        }
    }
    batch->release_position = sequencer->release_position;
    return batch->items.count > 0;
}
