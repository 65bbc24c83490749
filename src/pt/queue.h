/* The pieces of trace from one CPU or thread, joined up and then cut into segments. */
#pragma once

#include "pt/flow.h"
#include "pt/trace_info.h"

struct trace_piece {
    struct span bytes; /* in the recording */
    u64 offset, reference;
    s32 tid;
    bool is_in_sample;
    bool follows_gap;
};

struct trace_queue {
    s32 cpu, tid;
    VEC(struct trace_piece) pieces;
    u64_vec truncations; /* offsets after which the kernel dropped some of the trace */

    /* While cutting. */
    size_t next_piece, piece_position;
    struct text pending; /* bytes with no gap among them */
    size_t pending_position;
    struct trace_piece origin; /* of the first pending byte */
};

/* Drops padding, and whatever a snapshot has in common with the one before. */
void trace_queue_join(struct trace_queue *queue, const struct trace_info *info);

/* Fills in the segment's input. Returns false at the end. */
bool trace_queue_cut(struct trace_queue *queue, enum trace_kind kind, struct segment *segment);

void trace_queue_free(struct trace_queue *queue);
