/* The two ends of the chain: records out of the session, and records into the writer. */
#include "cmd/inject/inject.h"
#include "perfdata/features.h"
#include "perfdata/pipe_header.h"
#include "ui/progress.h"

static struct error *write_record(struct injection *injection, const struct record *record)
{
    return writer_add(injection->writer, (struct span){(const u8 *)record,
                                                       record->size + record_payload_size(record)});
}

struct error *injection_write(struct injection *injection, const struct record *record)
{
    injection->has_aux_info |= record->type == RECORD_AUXTRACE_INFO;
    if (record->type == RECORD_AUXTRACE && !injection->pipe_format)
        vec_push(&injection->aux_index, {writer_position(injection->writer), record->size});
    return write_record(injection, record);
}

struct error *injection_add_build_id(struct injection *injection,
                                     const struct recorded_build_id *entry)
{
    AUTO_TEXT key = {0};
    text_bytes(&key, entry->id.bytes, sizeof(entry->id.bytes));
    text_add(&key, entry->path);
    if (interner_add(&injection->listed_build_ids, key.data, key.size) < injection->listed_count)
        return NULL;
    injection->listed_count++;
    recording_add_build_id(injection->output, entry);
    if (!injection->pipe_format || !injection->writer)
        return NULL;
    AUTO_TEXT record = {0};
    build_id_entry_encode(&record, entry, RECORD_BUILD_ID);
    return writer_add(injection->writer, text_span(&record));
}

/* Takes over the events and build ids that the input has gained since the last call. */
static struct error *copy_additions(struct injection *injection)
{
    const struct recording *input = injection->session->recording;
    while (injection->copied_events < input->events.count) {
        struct event *event = NULL;
        TRY(recording_copy_event(injection->output, input->events.items[injection->copied_events++],
                                 &event));
        if (injection->writer)
            TRY(stages_announce_event(injection->stages, event));
    }
    while (injection->copied_build_ids < input->build_ids.count)
        TRY(injection_add_build_id(injection,
                                   &input->build_ids.items[injection->copied_build_ids++]));
    return NULL;
}

static struct error *copy_description(struct injection *injection)
{
    const struct recording *input = injection->session->recording;
    TRY(copy_additions(injection));
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
        /* These describe how the input was stored, or are made anew. */
        bool stale = feature == FEATURE_BUILD_ID || feature == FEATURE_AUXTRACE ||
                     feature == FEATURE_DIR_FORMAT || feature == FEATURE_COMPRESSED;
        if (stale || !recording_has_feature(input, feature))
            continue;
        recording_set_feature(injection->output, feature, input->features[feature]);
        if (injection->pipe_format && !pipe_header_carries(feature, input->features[feature]))
            notices_add(injection->session->notices,
                        "header section %u has no place in a pipe; write to a file to keep it",
                        feature);
    }
    return NULL;
}

static bool sets_name(const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    return record->type == RECORD_EVENT_TYPE ||
           (record->type == RECORD_EVENT_UPDATE && cursor_u64(&cursor) == EVENT_UPDATE_NAME);
}

static struct error *copy_metadata(struct injection *injection, const struct record *record)
{
    if (record->type == RECORD_ATTR || record->type == RECORD_BUILD_ID)
        return copy_additions(injection);
    /* Units, scales and CPUs have no place in the header. */
    if (record->type == RECORD_EVENT_UPDATE && !sets_name(record))
        return write_record(injection, record);
    if (!injection->is_past_preamble)
        return NULL;
    error_discard(recording_apply_metadata(injection->output, record));
    return injection->pipe_format ? write_record(injection, record) : NULL;
}

static void take_record(struct worker *worker, const struct observation *observation)
{
    struct injection *injection = worker->state;
    const struct record *record = observation->sample.record;
    if (injection->error)
        return;
    injection->is_past_preamble |= record_ends_preamble(record);
    injection->worker = worker;
    if (record_is_metadata(record))
        injection->error = copy_metadata(injection, record);
    else if (!record_is_compressed(record))
        injection->error = stages_deliver(injection->stages, observation);
    injection->worker = NULL;
}

static struct error *after_batch(void *context)
{
    struct injection *injection = context;
    struct error *error = injection->error;
    injection->error = NULL;
    /* Whoever reads a live recording should not wait for a buffer to fill. */
    return error || !reader_is_stream(injection->session->reader) ? error
                                                                  : writer_flush(injection->writer);
}

static void index_aux_records(struct injection *injection)
{
    AUTO_TEXT section = {0};
    text_u64(&section, injection->aux_index.count);
    text_bytes(&section, injection->aux_index.items,
               injection->aux_index.count * sizeof(struct file_section));
    if (injection->has_aux_info)
        recording_set_feature(injection->output, FEATURE_AUXTRACE, text_span(&section));
}

static struct error *copy(struct injection *injection, int fd, const char *name)
{
    struct consumer consumer = {.context = injection,
                                .sequential = true,
                                .lossless = true,
                                .unordered = true,
                                .sample = take_record,
                                .record = take_record,
                                .after_batch = after_batch};
    TRY(copy_description(injection));
    for (struct stage *stage = injection->stages; stage->transform; stage++) {
        consumer.unordered &= !stage->transform->needs_order;
        if (stage->transform->start)
            TRY(stage->transform->start(stage));
    }
    for (size_t i = 0; i < injection->output->events.count; i++)
        TRY(stages_announce_event(injection->stages, injection->output->events.items[i]));
    TRY(writer_open(&(struct writer_options){fd, name, injection->pipe_format}, injection->output,
                    &injection->writer));
    AUTO_PROGRESS progress = {0};
    if (!injection->pipe_format)
        progress_follow_session(&progress, injection->session);
    TRY(session_run(injection->session, &consumer));
    for (struct stage *stage = injection->stages; stage->transform; stage++)
        if (stage->transform->finish)
            TRY(stage->transform->finish(stage));
    if (!injection->output->events.count)
        return error_new("%s describes no events", reader_name(injection->session->reader));
    index_aux_records(injection);
    return writer_finish(injection->writer);
}

struct error *injection_run(struct injection *injection, int fd, const char *name)
{
    injection->output = recording_new();
    injection->is_past_preamble = !reader_layout(injection->session->reader)->is_pipe;
    stages_create(injection);
    struct error *error = copy(injection, fd, name);
    stages_free(injection);
    writer_free(injection->writer);
    recording_free(injection->output);
    vec_free(&injection->aux_index);
    interner_free(&injection->listed_build_ids);
    return error;
}
