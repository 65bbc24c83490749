/*
 * Runs a filter that was built for perf's --dlfilter. It sees the samples in order, on one thread,
 * and nothing is looked up for it until it asks.
 */
#pragma once

#include "dlfilter/library.h"
#include "session/filter.h"

struct dlfilter {
    struct dlfilter_library library;
    const char *name;
    char **arguments;            /* ends with NULL */
    const struct filter *filter; /* the command's own choice of samples */
    void *data;                  /* the filter's */
    bool is_started;

    /* While the filter has a sample. */
    struct worker *worker;
    const struct observation *observation; /* otherwise NULL */
    struct perf_dlfilter_sample sample;
    struct perf_dlfilter_al ip_place, addr_place; /* their size is 0 until they are asked for */
    struct event event;

    /* Learning these takes the object's lock. */
    const struct object *recent_object;
    struct build_id *recent_build_id;
    bool recent_is_64_bit;
};

extern const struct perf_dlfilter_fns dlfilter_callbacks;

/* Must be closed even if this fails. The arguments are kept, not copied. */
struct error *dlfilter_open(const char *name, char **arguments, const struct filter *filter,
                            struct dlfilter **opened) MUST_USE;
void dlfilter_close(struct dlfilter *dlfilter);

struct error *dlfilter_start(struct dlfilter *dlfilter) MUST_USE;
struct error *dlfilter_stop(struct dlfilter *dlfilter) MUST_USE;

/* A sample that the command's own options reject is kept, for the consumer to deal with. */
struct error *dlfilter_judge(struct dlfilter *dlfilter, struct worker *worker,
                             const struct observation *observation, bool *keeps) MUST_USE;

/* Whether the options that choose threads and code accept the sample that the filter has. */
bool dlfilter_sample_is_chosen(const struct dlfilter *dlfilter);
