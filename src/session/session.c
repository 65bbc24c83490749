#include "session/session.h"

#include "base/pipeline.h"
#include "object/kernel_memory.h"
#include "perfdata/features.h"
#include "session/missing_names.h"
#include "session/trace_feed.h"

struct run {
    struct session *session;
    const struct consumer *consumer;
    struct sequencer sequencer;
    struct trace_feed trace_feed;
    struct batch *batches;
    struct worker *workers[PIPELINE_MAX_WORKERS]; /* apart, so that they share no cache line */
    struct error *error;
};

struct error *session_open(const struct session_options *options, struct notices *notices,
                           struct session **opened)
{
    struct reader *reader = NULL;
    TRY(reader_open(&options->input, notices, &reader));
    struct session *session = *opened = alloc_one(struct session);
    session->notices = notices;
    session->reader = reader;
    session->recording = reader_recording(reader);
    session->objects = object_store_new(session->recording, &options->symbols,
                                        reader_modification_time(reader), notices);
    if (options->input.path && !options->input.memory.size)
        kernel_memory_locate(session->objects, options->input.path);
    session->frames = frame_table_new();
    session->stitches_lbr = options->stitches_lbr;
    session->worker_count =
        options->workers ? MIN(options->workers, PIPELINE_MAX_WORKERS) : pipeline_default_workers();
    machine_init(&session->machine, session->objects);
    return options->itrace ? trace_feed_open(session, options->itrace) : NULL;
}

void session_close(struct session **closing)
{
    struct session *session = *closing;
    if (!session)
        return;
    trace_close(session->trace);
    vec_free(&session->early_records);
    machine_free(&session->machine);
    frame_table_free(session->frames);
    object_store_free(session->objects);
    reader_close(session->reader);
    census_free(&session->census);
    vec_free(&session->samples_by_object);
    free(session);
    *closing = NULL;
}

const struct stack *worker_stack(struct worker *worker, const struct observation *observation,
                                 size_t max_depth)
{
    const struct sample *sample = &observation->sample;
    stack_build(&worker->stack, &worker->resolver, worker->session->objects->arch,
                &observation->snapshot, sample);
    if (sample->branch_count)
        stack_continue_lbr(&worker->stack, worker->session->lbr_size, observation->stitched,
                           observation->stitched_count);
    enum stack_verdict verdict = stack_judge(&worker->stack, &worker->resolver, sample);
    stack_quality_count(&worker->quality, verdict, sample->event);
    worker->stack_is_cut = verdict != STACK_COMPLETE && verdict != STACK_NOT_JUDGED;
    if (max_depth)
        stack_truncate(&worker->stack, max_depth);
    return &worker->stack;
}

struct frame *worker_frame_anywhere(struct worker *worker, const struct observation *observation,
                                    u64 address)
{
    const struct thread_snapshot *snapshot = &observation->snapshot;
    bool kernel_first = address >> 63;
    struct frame *frame = resolver_frame(
        &worker->resolver, kernel_first ? snapshot->kernel_space : snapshot->user_space, address);
    return frame ? frame
                 : resolver_frame(&worker->resolver,
                                  kernel_first ? snapshot->user_space : snapshot->kernel_space,
                                  address);
}

static bool fill_batch(void *context, unsigned slot)
{
    struct run *run = context;
    if (run->session->trace)
        return trace_feed_fill(&run->trace_feed, &run->sequencer, &run->batches[slot]);
    reader_release(run->session->reader, run->session->finished_position);
    return sequencer_fill(&run->sequencer, &run->batches[slot]);
}

/* Fetches a later sample's location, and what the memo of a nearer one refers to. */
static inline void look_ahead(const struct worker *worker, const struct batch_item *item,
                              size_t left)
{
    const size_t far = 12, near = 6;
    if (worker->rarely_locates)
        return;
    if (left > far)
        resolver_expect(&worker->resolver, item[far].ip);
    if (left > near)
        worker_expect_memo(worker, item[near].ip);
    const size_t most_bytes = 512;
    for (size_t at = CACHE_LINE; left > 2 && at < MIN(item[2].record->size, most_bytes);
         at += CACHE_LINE)
        prefetch((uintptr_t)((const u8 *)item[2].record + at));
}

static void inspect_record(const struct consumer *consumer, struct worker *worker,
                           const struct batch_item *item)
{
    struct observation observation = {0};
    sample_of_any_record(&observation.sample, item->event, item->record);
    consumer->inspect(worker, &observation, INSPECT_RECORD);
}

static void work_on_batch(void *context, unsigned worker_index, unsigned slot)
{
    struct run *run = context;
    struct worker *worker = run->workers[worker_index];
    struct batch *batch = &run->batches[slot];
    /* Here, so that workers clear their tables side by side, and an idle one not at all. */
    if (!worker->resolver.locations)
        resolver_init(&worker->resolver, run->session->frames);
    /* A local copy, because neighbouring batches are being written by other cores. */
    struct text out = {batch->out.data, 0, batch->out.capacity};
    worker->out = &out;
    /* These too: what lies beside them is being written by the sequencer. */
    const struct consumer *consumer = run->consumer;
    const struct batch_item *item = batch->items.items;
    struct observation observation;
    struct sample *sample = &observation.sample;
    sample->event = NULL;
    for (size_t left = batch->items.count; left; left--, item++) {
        look_ahead(worker, item, left);
        observation.snapshot = item->snapshot;
        observation.trace = item->share == SHARE_TRACED
                                ? (const struct trace_detail *)(const void *)item->record - 1
                                : NULL;
        observation.stitched = item->stitched ? batch->stitched.items + item->stitched : NULL;
        observation.stitched_count = item->stitched ? observation.stitched[-1] : 0;
        if (UNLIKELY(item->share == SHARE_INSPECTED)) {
            inspect_record(consumer, worker, item);
        } else if (UNLIKELY(item->record->type != PERF_RECORD_SAMPLE || !item->event)) {
            sample_of_any_record(sample, item->event, item->record);
            consumer->record(worker, &observation);
        } else if (UNLIKELY(!sample_parse_next(sample, item->event, item->record))) {
            worker->malformed++;
            if (consumer->lossless) {
                sample_of_any_record(sample, NULL, item->record);
                consumer->record(worker, &observation);
            }
        } else {
            bool is_share = item->share && !observation.trace;
            if (UNLIKELY(is_share)) {
                const struct counter_share *share = &batch->shares.items[item->share - 1];
                sample->event = share->event;
                sample->origin.id = share->id;
                sample->period = share->period;
            }
            if (UNLIKELY(consumer->inspect))
                consumer->inspect(worker, &observation, INSPECT_SAMPLE);
            struct gate *gate = consumer->gate;
            if (LIKELY(!gate) || gate->admits(gate, worker, &observation))
                consumer->sample(worker, &observation);
            /* Its fields are those of another event. */
            if (UNLIKELY(is_share))
                sample->event = NULL;
        }
    }
    batch->out = out;
    worker->out = NULL;
}

static bool commit_batch(void *context, unsigned slot)
{
    struct run *run = context;
    const struct batch *batch = &run->batches[slot];
    if (batch->out.size)
        run->error = run->consumer->emit(run->consumer->context, text_span(&batch->out));
    if (run->consumer->gate) {
        run->error = error_first(run->error, run->consumer->gate->error);
        run->consumer->gate->error = NULL;
    }
    if (!run->error && run->consumer->after_batch)
        run->error = run->consumer->after_batch(run->consumer->context);
    run->session->finished_position = batch->release_position;
    return !run->error;
}

static struct worker *worker_new(struct run *run, unsigned index)
{
    struct worker *worker = alloc_one(struct worker);
    worker->session = run->session;
    worker->index = index;
    worker->state = run->consumer->worker_start
                        ? run->consumer->worker_start(run->consumer->context)
                        : run->consumer->context;
    return worker;
}

static void worker_finish(struct run *run, struct worker *worker)
{
    struct session *session = run->session;
    if (run->consumer->worker_end)
        run->consumer->worker_end(run->consumer->context, worker->state);
    session->census.malformed_records += worker->malformed;
    stack_quality_merge(&session->quality, &worker->quality);
    vec_extend(&session->samples_by_object, worker->samples_by_object.count);
    for (size_t i = 0; i < worker->samples_by_object.count; i++)
        session->samples_by_object.items[i] += worker->samples_by_object.items[i];
    vec_free(&worker->samples_by_object);
    resolver_free(&worker->resolver);
    stack_free(&worker->stack);
    free(worker);
}

static struct error *check_stitching(const struct session *session)
{
    bool has_slots = false;
    vec_each (event, &session->recording->events)
        has_slots |= event_has_lbr_stack(*event) &&
                     (*event)->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
    if (!session->stitches_lbr || (has_slots && session->lbr_size))
        return NULL;
    return error_new("--stitch-lbr needs the size of the LBR and each sample's place in it; record "
                     "with --call-graph lbr on Linux 5.7 or later");
}

static struct error *prepare(struct run *run)
{
    run->session->lbr_size = recording_lbr_size(run->session->recording);
    TRY(check_stitching(run->session));
    return run->consumer->prepare ? run->consumer->prepare(run->consumer->context, run->session)
                                  : NULL;
}

/* Workers read the recording's description without a lock, so they stop while it changes. */
static struct error *apply_late_metadata(struct run *run, const struct record *record)
{
    struct recording *recording = run->session->recording;
    size_t event_count = recording->events.count;
    run->sequencer.late_metadata = NULL;
    run->sequencer.applied_metadata = record;
    if (!error_discard(recording_apply_metadata(recording, record)))
        run->session->census.malformed_records++;
    object_store_take_build_ids(run->session->objects);
    bool events_changed = recording->events.count != event_count ||
                          record->type == RECORD_EVENT_UPDATE || record->type == RECORD_FEATURE ||
                          record->type == RECORD_TRACING_DATA;
    return events_changed ? prepare(run) : NULL;
}

static void explain(struct session *session)
{
    AUTO_TEXT line = {0};
    census_explain(&session->census, session->notices);
    if (session->trace)
        trace_explain(session->trace, session->notices);
    missing_names_explain(session);
    stack_quality_describe(&session->quality, &line);
    if (line.size)
        notices_add(session->notices, "%s", text_string(&line));
}

struct error *session_run(struct session *session, const struct consumer *consumer)
{
    struct run run = {.session = session, .consumer = consumer};
    TRY(prepare(&run));
    bool fills_ahead = consumer->gate && !consumer->sequential && session->worker_count > 1;
    struct pipeline pipeline = {&run,
                                consumer->sequential || consumer->gate ? 1 : session->worker_count,
                                fill_batch, work_on_batch, commit_batch};
    unsigned slot_count = pipeline_slot_count(pipeline.workers);
    sequencer_init(&run.sequencer, session, consumer);
    run.batches = alloc_array(struct batch, slot_count);
    for (unsigned i = 0; i < pipeline.workers; i++)
        run.workers[i] = worker_new(&run, i);

    while (!run.error) {
        (fills_ahead ? pipeline_run_filling_ahead : pipeline_run)(&pipeline);
        if (run.error || !run.sequencer.late_metadata)
            break;
        run.error = apply_late_metadata(&run, run.sequencer.late_metadata);
    }

    for (unsigned i = 0; i < pipeline.workers; i++)
        worker_finish(&run, run.workers[i]);
    for (unsigned i = 0; i < slot_count; i++)
        batch_free(&run.batches[i]);
    free(run.batches);
    trace_feed_free(&run.trace_feed);
    sequencer_free(&run.sequencer);
    struct error *error = error_first(run.error, reader_take_error(session->reader));
    if (!error)
        explain(session);
    return error;
}
