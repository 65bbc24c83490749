/*
 * The one pipeline that every analysis runs on.
 *
 *     reader -> order -> sequencer == batches ==> workers -> output, in order
 *
 * The sequencer keeps the machine's state and tags each sample with a snapshot of its thread. The
 * workers do everything else, by calling a consumer. Whatever the number of workers, text comes out
 * in the same order.
 */
#pragma once

#include "perfdata/reader.h"
#include "pt/trace.h"
#include "session/census.h"
#include "stack/quality.h"

struct session_options {
    struct reader_input input;
    struct symbol_options symbols;
    unsigned workers; /* 0 for the default */
    bool stitches_lbr;
    const struct itrace_options *itrace; /* NULL leaves a hardware trace undecoded */
};

/* A record with the state of its thread. For a record that is not a sample, few fields are set. */
struct observation {
    struct sample sample;
    struct thread_snapshot snapshot;
    const u64 *stitched; /* callers beyond the LBR's ring */
    size_t stitched_count;
    const struct trace_detail *trace; /* NULL unless the sample was made from a hardware trace */
};

struct worker {
    struct session *session;
    unsigned index;
    void *state;                  /* the consumer's */
    struct text *out;             /* what is appended here reaches consumer.emit */
    const struct text *memo_text; /* if the consumer's memos are offsets in this, for prefetching */
    bool rarely_locates;          /* so that prefetching locations would only fill the cache */
    struct resolver resolver;
    struct stack stack;
    bool stack_is_cut; /* it is known to lack its outermost frames */
    struct stack_quality quality;
    u64_vec samples_by_object; /* by object index */
    u64 malformed;
};

enum inspection {
    INSPECT_RECORD, /* as stored; a sample without an event could not be parsed */
    INSPECT_SAMPLE, /* as the consumer is about to get it */
};

typedef void inspector(struct worker *worker, const struct observation *observation,
                       enum inspection inspection);

/* Decides which samples a consumer gets, in order and on the calling thread. */
struct gate {
    bool (*admits)(struct gate *gate, struct worker *worker, const struct observation *observation);
    struct error *error; /* stops the run; the session takes it over */
};

struct consumer {
    void *context;
    struct gate *gate; /* may be NULL */

    /* Use one worker, which then sees everything in order and may read the machine. */
    bool sequential;

    /* Call a thread ":TID" once it has exited, as perf script does. */
    bool forgets_exited_threads;

    /*
     * See every record once, for copying: samples that read several counters are not split, and
     * `record` also gets unknown and malformed records, and samples that belong to no event.
     */
    bool lossless;

    /* Leave the records in the order of the file. The machine's state is then unreliable. */
    bool unordered;

    /* Called before the run, and again if a pipe describes more events later. May be NULL. */
    struct error *(*prepare)(void *context, struct session *session);

    /* Each is called once per worker, on the calling thread. Either may be NULL. */
    void *(*worker_start)(void *context);
    void (*worker_end)(void *context, void *state);

    void (*sample)(struct worker *worker, const struct observation *observation);

    /* For the other records that are marked, by type, in `wanted_records`. */
    void (*record)(struct worker *worker, const struct observation *observation);
    bool wanted_records[RECORD_TYPE_LIMIT];

    /* Is shown everything first, whether or not the consumer wants it. May be NULL. */
    inspector *inspect;

    /* Takes the workers' text, in order, on one thread at a time. An error stops the run. */
    struct error *(*emit)(void *context, struct span text);

    /* Follows each batch, in order. An error stops the run. May be NULL. */
    struct error *(*after_batch)(void *context);
};

struct early_record {
    const struct record *record;
    bool in_preamble;
};

struct session {
    struct notices *notices;
    struct reader *reader;
    struct recording *recording;
    struct object_store *objects;
    struct frame_table *frames;
    struct machine machine;
    unsigned worker_count;
    unsigned lbr_size; /* 0 when unknown */
    bool stitches_lbr;
    struct trace *trace;                    /* NULL unless one is being decoded */
    VEC(struct early_record) early_records; /* read while looking for it */

    _Atomic u64 finished_position; /* in the input; any thread may read it */

    /* Complete after the run. */
    struct census census;
    struct stack_quality quality;
    u64_vec samples_by_object;
};

struct error *session_open(const struct session_options *options, struct notices *notices,
                           struct session **opened) MUST_USE;
void session_close(struct session **session);

#define AUTO_SESSION CLEANUP(session_close) struct session *

/* Runs once. Anything that makes the results less than whole is added to the notices. */
struct error *session_run(struct session *session, const struct consumer *consumer) MUST_USE;

/* NULL for code that is not this machine's: a hypervisor's or a guest's. */
static inline const struct space *observation_space(const struct observation *observation)
{
    unsigned cpumode = observation->sample.cpumode;
    if (cpumode == PERF_RECORD_MISC_USER)
        return observation->snapshot.user_space;
    return cpumode == PERF_RECORD_MISC_KERNEL ? observation->snapshot.kernel_space : NULL;
}

/* Looks up the sampled address. */
static inline struct location *worker_locate_sample(struct worker *worker,
                                                    const struct observation *observation, u32 use)
{
    return resolver_locate(&worker->resolver, observation_space(observation),
                           observation->sample.ip, use);
}

/* Starts to fetch the text that an address will be printed as. */
static inline void worker_expect_memo(const struct worker *worker, u64 ip)
{
    if (!worker->memo_text)
        return;
    uintptr_t text =
        (uintptr_t)worker->memo_text->data + resolver_guess_memo(&worker->resolver, ip);
    for (size_t line = 0; line < 3; line++)
        prefetch(text + line * CACHE_LINE);
}

/* Call once for each sample that is shown, so that a notice about its object can give a size. */
static inline void worker_count_object(struct worker *worker, size_t number)
{
    if (!number)
        return;
    vec_extend(&worker->samples_by_object, number);
    worker->samples_by_object.items[number - 1]++;
}

/* Builds and judges the sample's stack, then cuts it to `max_depth` frames unless that is 0. */
const struct stack *worker_stack(struct worker *worker, const struct observation *observation,
                                 size_t max_depth);

/* An address that may be in either the thread's space or the kernel's. */
struct frame *worker_frame_anywhere(struct worker *worker, const struct observation *observation,
                                    u64 address);
