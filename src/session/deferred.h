/*
 * From Linux 6.19 on, a sample's chain may end in a cookie instead of the user stack. The kernel
 * walks that once, on the thread's way back to user mode, and writes it as a record of its own.
 * Such samples wait here, and come out with whole chains in the place of that record.
 */
#pragma once

#include "machine/machine.h"

struct deferred_chains {
    struct map threads; /* by thread id */
    u64 unmatched;      /* samples that went without their user stack */
};

/* Takes a finished sample, which is valid only during the call. */
struct deferred_sink {
    void (*take)(void *context, const struct record *sample, const struct event *event,
                 const struct thread_snapshot *snapshot);
    void *context;
};

/* Returns false, and does nothing, for a sample whose chain is whole. */
bool deferred_hold(struct deferred_chains *chains, const struct event *event,
                   const struct record *record, const struct thread_snapshot *snapshot,
                   const struct deferred_sink *sink);

/* Takes a CALLCHAIN_DEFERRED record. Returns false if it is malformed. */
bool deferred_complete(struct deferred_chains *chains, const struct event *event,
                       const struct record *record, const struct deferred_sink *sink);

/* Gives up on the samples that are still waiting. */
void deferred_flush(struct deferred_chains *chains, const struct deferred_sink *sink);

void deferred_free(struct deferred_chains *chains);
