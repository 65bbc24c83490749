#include "session/deferred.h"

struct waiting_sample {
    size_t offset; /* in its thread's `records` */
    const struct event *event;
    struct thread_snapshot snapshot;
};

struct deferring_thread {
    u64 cookie;
    bool has_stack; /* a sample can still come between the walk and user mode */
    u64_vec stack;
    VEC(struct waiting_sample) waiting;
    struct text records;
};

static void release(struct deferred_chains *chains, struct deferring_thread *thread,
                    const struct deferred_sink *sink)
{
    AUTO_TEXT record = {0};
    AUTO_VEC u64_vec chain = {0};
    vec_each (waiting, &thread->waiting) {
        struct sample sample;
        sample_parse(&sample, waiting->event,
                     (const struct record *)(thread->records.data + waiting->offset));
        chain.count = record.size = 0;
        for (size_t i = 0; i + 2 < sample.chain_length; i++)
            vec_push(&chain, sample.chain[i]);
        if (thread->has_stack) {
            vec_push(&chain, (u64)PERF_CONTEXT_USER);
            vec_each (address, &thread->stack)
                vec_push(&chain, *address);
        }
        chains->unmatched += !thread->has_stack;
        /* Only the chain is replaced. */
        sample.user_state = (struct span){(const u8 *)(sample.chain + sample.chain_length), 0};
        sample_encode_unwound(&record, &sample, chain.items, chain.count);
        sink->take(sink->context, (const struct record *)record.data, waiting->event,
                   &waiting->snapshot);
    }
    thread->waiting.count = thread->records.size = 0;
}

/* A new cookie means that the thread has been back in user mode, and the old stack will not come.
 */
static struct deferring_thread *thread_with_cookie(struct deferred_chains *chains, s32 tid,
                                                   u64 cookie, const struct deferred_sink *sink)
{
    union map_value *slot = map_slot(&chains->threads, (u32)tid, 0);
    if (!slot->pointer)
        slot->pointer = alloc_one(struct deferring_thread);
    struct deferring_thread *thread = slot->pointer;
    if (thread->cookie != cookie) {
        release(chains, thread, sink);
        thread->cookie = cookie;
        thread->has_stack = false;
    }
    return thread;
}

bool deferred_hold(struct deferred_chains *chains, const struct event *event,
                   const struct record *record, const struct thread_snapshot *snapshot,
                   const struct deferred_sink *sink)
{
    struct sample sample;
    if (!sample_parse(&sample, event, record) || sample.chain_length < 2 ||
        sample.chain[sample.chain_length - 2] != CONTEXT_USER_DEFERRED)
        return false;
    struct deferring_thread *thread =
        thread_with_cookie(chains, sample.origin.tid, sample.chain[sample.chain_length - 1], sink);
    vec_push(&thread->waiting, {thread->records.size, event, *snapshot});
    text_bytes(&thread->records, record, record->size);
    if (thread->has_stack)
        release(chains, thread, sink);
    return true;
}

bool deferred_complete(struct deferred_chains *chains, const struct event *event,
                       const struct record *record, const struct deferred_sink *sink)
{
    struct cursor cursor = record_cursor(record);
    u64 cookie = cursor_u64(&cursor), count = cursor_u64(&cursor);
    const unaligned_u64 *addresses = cursor_array(&cursor, count, sizeof(u64));
    if (cursor.failed)
        return false;
    struct deferring_thread *thread =
        thread_with_cookie(chains, record_origin(event, record).tid, cookie, sink);
    thread->has_stack = true;
    thread->stack.count = 0;
    for (size_t i = 0; i < count; i++)
        vec_push(&thread->stack, addresses[i]);
    release(chains, thread, sink);
    return true;
}

void deferred_flush(struct deferred_chains *chains, const struct deferred_sink *sink)
{
    for (size_t i = 0; i < chains->threads.capacity; i++)
        if (chains->threads.entries[i].value.pointer)
            release(chains, chains->threads.entries[i].value.pointer, sink);
}

void deferred_free(struct deferred_chains *chains)
{
    for (size_t i = 0; i < chains->threads.capacity; i++) {
        struct deferring_thread *thread = chains->threads.entries[i].value.pointer;
        if (!thread)
            continue;
        vec_free(&thread->stack);
        vec_free(&thread->waiting);
        text_free(&thread->records);
        free(thread);
    }
    map_free(&chains->threads);
}
