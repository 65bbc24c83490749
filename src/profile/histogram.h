/* A profile added up by some keys: a table for each event or group, with its rows in order. */
#pragma once

#include "profile/columns.h"

enum grouping { GROUP_AS_RECORDED, GROUP_NONE, GROUP_ALL };

struct histogram_options {
    const column_list *order; /* its keys tell rows apart */
    struct key_style style;
    enum grouping grouping;
    bool children;      /* a sample also counts for every caller */
    bool callers_first; /* chains run from the outermost frame in */
    bool shows_chains;
    bool only_with_parent;
    bool relative;        /* percentages are of what the filters left */
    double chain_percent; /* rows below this share of the total get no chains */
};

/* The part of a stack that hangs under a row. */
struct chain_ref {
    u32 stack;
    u32 skipped; /* frames at the start, in the chains' direction, that are left out */
};

struct row {
    struct row_key key;
    u64 (*values)[VALUE_COUNT]; /* for each event of the table */
    struct chain_ref *chains;   /* of the table's first event */
    u32 chain_count, max_depth;
    u32 context_class, site_class; /* the rank of each half of the key */
};

struct table_event {
    const struct event *event;
    struct tally total;
};

struct table {
    VEC(struct table_event) events;
    VEC(struct row) rows;
};

struct histogram {
    const struct profile *profile;
    struct histogram_options options;
    VEC(struct table) tables;
    struct arena arena;
};

void histogram_build(struct histogram *histogram, const struct profile *profile,
                     const struct recording *recording, const struct histogram_options *options);
void histogram_free(struct histogram *histogram);

#define AUTO_HISTOGRAM CLEANUP(histogram_free) struct histogram

/* The period that decides a row's rank, and that its chains add up to. */
static inline u64 row_weight(const struct histogram *histogram, const struct row *row)
{
    return row->values[0][histogram->options.children ? VALUE_CHILDREN : VALUE_OVERHEAD];
}

static inline double percent_of(u64 part, u64 whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
