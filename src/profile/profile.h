/*
 * A recording boiled down to its distinct stacks, each with a count. Reports, trees and pictures
 * are all made from this, so their cost follows the number of stacks and not of samples.
 *
 * The numbers of sites and the order of stacks depend on how the workers met the samples. Anything
 * that is shown must be ordered by content.
 */
#pragma once

#include "perfdata/branch.h"
#include "profile/blocks.h"
#include "profile/code_hits.h"
#include "session/filter.h"

#include <regex.h>

/* What tells samples apart. Whatever is not asked for is left zero, and costs nothing. */
enum detail {
    DETAIL_COMM = 1 << 0,
    DETAIL_THREAD = 1 << 1,
    DETAIL_CPU = 1 << 2,
    DETAIL_TIME = 1 << 3,
    DETAIL_CGROUP = 1 << 4,
    DETAIL_TRACE = 1 << 5,
    DETAIL_PARENT = 1 << 6,
    DETAIL_SYMBOL = 1 << 7,
    DETAIL_LINE = 1 << 8,
    DETAIL_FILE = 1 << 9,
    DETAIL_ADDRESS = 1 << 10,
    DETAIL_CHAIN = 1 << 11,
    DETAIL_BRANCH = 1 << 12,  /* count a sample's branch records in place of the sample */
    DETAIL_HISTORY = 1 << 13, /* put them in front of its chain */
    DETAIL_BLOCKS = 1 << 14,  /* fill `blocks` */
    DETAIL_CODE = 1 << 15,    /* fill `code` */
    DETAIL_CUT = 1 << 16,     /* whether the chain stops short of its thread's start */
    DETAIL_MOMENTS = 1 << 17, /* fill `moments` */
};

/* A place in code, as coarse as the details allow. */
struct site {
    struct object *object;       /* NULL when nothing was mapped */
    const struct symbol *symbol; /* NULL when unknown */
    u64 address;                 /* only without a symbol, or for DETAIL_ADDRESS */
    const char *line, *file;
    u64 note;   /* for DETAIL_HISTORY: what is known of the branch; tells no row or frame apart */
    char level; /* '.' for user code, 'k' for the kernel's, and so on */
    bool is_filtered; /* by --dsos or --symbols */
};

struct context_branch {
    const struct site *from, *to;
    u64 flags;
};

/* Everything about a sample that is not its own code. */
struct context {
    const struct event *event;
    const struct thread_name *name;
    const struct thread *thread;
    s64 cpu;
    u64 time, cgroup;
    u64 is_cut;                 /* a whole word, because contexts are compared as bytes */
    const char *trace, *parent; /* the parent is NULL if no caller matched */
    struct context_branch branch;
};

/* The same stack may be listed more than once. */
struct counted_stack {
    const u32 *sites; /* innermost first */
    u32 depth;
    u32 context, self; /* `self` is the site of the sampled address */
    struct tally tally;
};

/* One sample. */
struct moment {
    u64 time;
    u32 stack;
    u32 worker; /* until profile_finish, `stack` counts from this worker's first */
};

struct profile_options {
    unsigned details;
    const struct filter *filter;
    enum inlining inlining;
    size_t max_stack;
    u64 time_quantum;
    u64 branch_flags; /* those that tell branches apart */
    bool full_source_path, raw_trace, hide_unresolved;
    bool only_known_lines; /* otherwise, as in perf, an address stands in for an unknown line */
    const regex_t *parent; /* needed for DETAIL_PARENT */
    const regex_t *ignore_callees; /* or NULL */
};

/* Of the branches whose type was recorded. */
struct branch_kinds {
    u64 by_type[BRANCH_TYPE_COUNT];
    u64 forward, backward; /* conditional ones */
    u64 cross_page, cross_huge_page;
};

struct profile {
    struct profile_options options;
    VEC(struct site) sites;
    VEC(struct context) contexts;
    VEC(struct counted_stack) stacks;
    VEC(struct tally) totals; /* by event index; includes samples that were filtered out */

    VEC(struct moment) moments; /* in the recording's order */
    struct block_table blocks;
    struct code_hits code;
    struct branch_kinds branch_kinds;

    /* While collecting. */
    pthread_mutex_t lock;
    struct interner site_keys, strings;
    VEC(struct arena) storage;
    u32_vec first_stacks; /* by worker */
};

void profile_init(struct profile *profile, const struct profile_options *options);
void profile_free(struct profile *profile);

#define AUTO_PROFILE CLEANUP(profile_free) struct profile

/* Run a session with this, then call profile_finish. */
struct consumer profile_consumer(struct profile *profile);
void profile_finish(struct profile *profile);

/* The function, marked if it is inlined; or the address. */
void site_format_name(struct text *out, const struct site *site, bool with_line);
