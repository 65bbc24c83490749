/*
 * inject copies a recording through a chain of transformations:
 *
 *     session -> stage -> stage -> ... -> writer
 *
 * A stage sees every record once, on one thread. It keeps a record by passing it on, drops it by
 * doing nothing, and adds records of its own; later stages see those too. The records that describe
 * the recording (attrs, features, names, build ids) never reach a stage, which changes
 * `injection->output` instead. The index of AUXTRACE records is rebuilt from those that get
 * through.
 *
 * A new transformation is a file with a `struct transform`, a row in the list in stages.c, and its
 * option in inject.c.
 */
#pragma once

#include "cmd/analysis.h"
#include "perfdata/writer.h"

struct inject_settings {
    struct analysis_settings analysis;
    const char *output;
    bool strip;
    bool unwind, sched_stat, jit;
    bool build_ids, all_build_ids, mmap2_build_ids;
    const char *known_build_ids;
};

struct injection {
    const struct inject_settings *settings;
    struct session *session;  /* the input */
    struct recording *output; /* starts as a copy of the input's description */
    bool pipe_format;         /* of the output */
    struct worker *worker;    /* set only while a `record` hook runs */

    /* The core's own. */
    struct stage *stages; /* ends with one that has no transform */
    struct writer *writer;
    struct error *error;
    size_t copied_events, copied_build_ids, listed_count;
    struct interner listed_build_ids;
    bool is_past_preamble, has_aux_info;
    VEC(struct file_section) aux_index;
};

struct stage {
    struct injection *injection;
    const struct transform *transform;
    void *state; /* `state_size` zeroed bytes */
};

/* All but `wanted` may be left out. */
struct transform {
    bool (*wanted)(const struct inject_settings *settings);
    size_t state_size;

    /* Asks for records in time order, with reliable snapshots. Otherwise the file's order stays. */
    bool needs_order;

    /* Runs before anything is written. The last chance to change a feature of a pipe. */
    struct error *(*start)(struct stage *stage);

    /* Follows `start` for each event of the output, which it may change. A pipe can add more later.
     */
    struct error *(*event)(struct stage *stage, struct event *event);

    /* An AUXTRACE record is followed in memory by its payload. */
    struct error *(*record)(struct stage *stage, const struct observation *observation);

    /* May still add records, and change the events and features of a file. */
    struct error *(*finish)(struct stage *stage);

    /* Runs even if `start` failed or never ran. */
    void (*free)(void *state);
};

extern const struct transform itrace_transform, unwind_transform, sched_stat_transform,
    build_ids_transform, jit_transform;

/* Whether the observation has a sample's fields. A damaged sample is copied like any other record.
 */
static inline bool observation_is_sample(const struct observation *observation)
{
    return observation->sample.record->type == PERF_RECORD_SAMPLE && observation->sample.event;
}

/* Hands a record on unchanged. */
struct error *stage_pass(struct stage *stage, const struct observation *observation) MUST_USE;

/* Hands on whole records, laid out for the output's events. `snapshot` is their thread's, or NULL.
 */
struct error *stage_add(struct stage *stage, struct span records,
                        const struct thread_snapshot *snapshot) MUST_USE;

/* Lists a build id in the output, unless it is there already. */
struct error *injection_add_build_id(struct injection *injection,
                                     const struct recorded_build_id *entry) MUST_USE;

/* For the core. */
void stages_create(struct injection *injection);
void stages_free(struct injection *injection);
struct error *stages_announce_event(struct stage *first, struct event *event) MUST_USE;
struct error *stages_deliver(struct stage *first, const struct observation *observation) MUST_USE;
struct error *injection_write(struct injection *injection, const struct record *record) MUST_USE;

/* Copies the session to `fd`. `name` is for messages. */
struct error *injection_run(struct injection *injection, int fd, const char *name) MUST_USE;
