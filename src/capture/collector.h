/* Moves records from the rings to a writer, and takes note of what passes. */
#pragma once

#include "base/sort.h"
#include "capture/aux_trace.h"
#include "capture/binaries.h"
#include "capture/bpf_programs.h"
#include "capture/live_unwind.h"
#include "capture/rings.h"
#include "perfdata/writer.h"
#include "session/census.h"

struct collector {
    struct rings *rings;
    struct aux_trace *aux;
    bool trace_was_stopped;              /* by the kernel, because its ring was full */
    struct recording *layout;            /* the events as the kernel has them */
    struct binaries *binaries;           /* NULL when build ids are not wanted */
    struct writer *writer;               /* the owner replaces it when the output is switched */
    struct live_unwinder *unwinder;      /* or NULL */
    bool is_read_live, holds_back_round; /* see collector_drain */
    struct bpf_programs bpf;
    bool saves_bpf;
    struct census census;
    u64 trace_gaps;
    u64 first_sample_time, last_sample_time; /* 0 until there is one */
    keyed_vec queue, scratch;
    struct text buffer;
};

/* For records that sear made itself. */
struct error *collector_add(struct collector *collector, struct span records) MUST_USE;

/* Empties the rings that must be kept from filling up. */
struct error *collector_drain(struct collector *collector) MUST_USE;

/* Copies out the rings that the kernel overwrites. */
struct error *collector_snapshot(struct collector *collector) MUST_USE;

/* Stores how many samples each event lost; a ring cannot say so if nothing followed the loss. */
struct error *collector_add_losses(struct collector *collector, const struct counters *counters)
    MUST_USE;

void collector_free(struct collector *collector);
