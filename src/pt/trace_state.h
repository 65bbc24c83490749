/* What the parts of trace.h share. */
#pragma once

#include "base/pipeline.h"
#include "pt/queue.h"
#include "pt/trace.h"

/* A queue, and how far its flow has been taken. */
struct lane {
    struct trace_queue queue;
    struct flow_state state;
    VEC(struct segment) segments; /* those past `decoded` are only spare memory */
    size_t decoded, segment, item;
    u64 time; /* of its next item; UINT64_MAX at its end */
};

struct truncation {
    struct flow_item error;
    s32 cpu;
    struct thread_snapshot snapshot;
};

struct trace {
    struct itrace_options options;
    struct trace_info info;
    struct decoding decoding;
    struct synthesis synthesis;
    struct history history;
    struct machine *machine;
    const struct recording *recording;

    VEC(struct lane *) lanes;
    struct map lanes_by_owner;
    VEC(struct truncation) truncations;
    size_t next_truncation;
    const struct event *switch_event; /* sched:sched_switch, on kernels before 4.3 */
    size_t next_pid_offset;

    unsigned workers;
    struct block_cache caches[PIPELINE_MAX_WORKERS];
    u64 total_bytes, undecoded_bytes;
    int log; /* -1 for none */
};

/* Ends the first pass. */
void trace_prepare_lanes(struct trace *trace);
