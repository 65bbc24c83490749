/*
 * A recording's hardware trace, as samples.
 *
 *     records -> history and queues;  then  queues -> segments == workers ==> flows -> synthesis
 *
 * Every record is observed first, since any of them may bear on any part of the trace. Segments
 * are then decoded a few at a time, on all cores, and their flows are merged by time.
 */
#pragma once

#include "pt/synthesis.h"

struct trace;

/* Leaves `opened` NULL if the trace is of a kind that sear cannot decode. */
struct error *trace_open(const struct record *info, const struct itrace_options *options,
                         struct recording *recording, struct machine *machine, unsigned workers,
                         struct trace **opened) MUST_USE;
void trace_close(struct trace *trace);

u32 trace_pmu_type(const struct trace *trace);

/* Takes each record, after the machine has. It must stay valid for as long as the trace. */
void trace_observe(struct trace *trace, const struct event *event, const struct record *record);
void trace_observe_jit_code(struct trace *trace, u64 time, const struct thread *thread);

/* Call once, after the last record. */
void trace_begin(struct trace *trace);

/*
 * Passes on what happened before `time`, at least one item of a flow and about `limit` at most.
 * Returns false when there is nothing more before that time.
 */
bool trace_produce(struct trace *trace, u64 time, size_t limit, const struct trace_sink *sink);

/* A recorded sample as its event now describes it; valid until the next call. */
const struct record *trace_extend_sample(struct trace *trace, const struct record *record,
                                         const struct event *event, const struct thread *thread);

/* How much could not be decoded, and why. */
void trace_explain(const struct trace *trace, struct notices *notices);
