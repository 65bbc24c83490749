/* Every sample of a recording as JSON, in the layout of perf data convert --to-json. */
#pragma once

#include "session/filter.h"

struct sample_json {
    const struct filter *filter;
    bool with_source; /* add each sample's event and period, and each frame's file and line */
    enum inlining inlining;
    size_t max_stack;
    void *context;
    struct error *(*write)(void *context, struct span text);

    u64 sample_count;
    bool has_written;
};

/* Writes the start of the document, and returns what writes the samples. */
struct error *sample_json_begin(struct sample_json *json, const struct session *session,
                                struct consumer *consumer) MUST_USE;
struct error *sample_json_end(struct sample_json *json) MUST_USE;
