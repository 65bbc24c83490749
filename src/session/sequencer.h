/*
 * The one stage that sees every record in time order. It is the only writer of the machine's state,
 * and it is not parallel, so it does as little for each sample as it can.
 */
#pragma once

#include "perfdata/order.h"
#include "session/deferred.h"
#include "session/session.h"
#include "stack/stitch.h"

struct batch_item {
    const struct record *record;
    const struct event *event; /* describes the record's layout; may be NULL for a non-sample */
    struct thread_snapshot snapshot;
    u64 ip;       /* of a sample, for prefetching */
    u32 share;    /* for one counter of a sample that read several: its index in `shares`, plus 1 */
    u32 stitched; /* where its callers start in the batch's `stitched`, after their count; or 0 */
};

/* As an item's `share`: it is only for the consumer's inspector. */
#define SHARE_INSPECTED UINT32_MAX

/* Or: it was made from a hardware trace, and a struct trace_detail lies just before its record. */
#define SHARE_TRACED (UINT32_MAX - 1)

struct counter_share {
    const struct event *event;
    u64 id, period;
};

struct batch {
    VEC(struct batch_item) items;
    VEC(struct counter_share) shares;
    u64_vec stitched;
    struct arena made_records; /* those that are not in the input */
    size_t cost;               /* roughly, the bytes that working on it will touch */
    u64 release_position; /* once this batch is done, the input up to here is no longer needed */
    struct text out;
};

struct sequencer {
    struct session *session;
    const struct consumer *consumer;
    struct order order;
    struct stitcher stitcher;
    struct deferred_chains deferred;
    bool unordered; /* not all records have times, so the order in the file is the best there is */
    bool input_ended;
    size_t early_records_taken;
    const struct record *round_marker; /* to deliver after the records that it released */
    u64 round_position, releasable_position, release_position;
    const struct record *late_metadata;    /* waits for the workers to stop */
    const struct record *applied_metadata; /* that record, until it is delivered */
    struct map counter_values;             /* by id: the last value read, plus 1 */
};

void sequencer_init(struct sequencer *sequencer, struct session *session,
                    const struct consumer *consumer);
void sequencer_free(struct sequencer *sequencer);

/* Returns false at the end of the input, and when `late_metadata` is set. */
bool sequencer_fill(struct sequencer *sequencer, struct batch *batch);

void batch_clear(struct batch *batch);
void batch_free(struct batch *batch);
