/*
 * Fills batches when there is a hardware trace. The sequencer runs to the end of the input first,
 * and what it delivers is held; then that is merged, by time, with the samples made from the trace.
 */
#pragma once

#include "session/sequencer.h"

/* All zeroes is a fresh one. */
struct trace_feed {
    VEC(struct batch) held;
    size_t next_batch, next_item;
    bool is_observing, has_begun;
    struct machine_jit other_observer; /* only its observer and context */
    struct trace *trace;
};

/* Looks at the first records for the description of a trace, and opens it if there is one. */
struct error *trace_feed_open(struct session *session, const struct itrace_options *options)
    MUST_USE;

/* As sequencer_fill. */
bool trace_feed_fill(struct trace_feed *feed, struct sequencer *sequencer, struct batch *batch);
void trace_feed_free(struct trace_feed *feed);
