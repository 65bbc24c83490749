/* What the parts of trace.h share. */
#pragma once

#include "base/pipeline.h"
#include "pt/lane.h"
#include "pt/trace.h"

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
    struct task_pool *pool; /* decodes the segments */
    struct block_cache caches[PIPELINE_MAX_WORKERS];
    u64 total_bytes, undecoded_bytes;
    int log; /* -1 for none */
};

/* Ends the first pass. */
void trace_prepare_lanes(struct trace *trace);
