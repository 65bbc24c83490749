/* The columns of a report: keys, which tell rows apart, and values, which are added up. */
#pragma once

#include "profile/profile.h"

struct row_key {
    const struct context *context;
    const struct site *site;
};

struct key_style {
    const struct machine *machine;
    bool verbose, nanoseconds;
    const struct block_table *blocks;
};

enum value {
    VALUE_NONE, /* the column is a key */
    VALUE_CHILDREN,
    VALUE_OVERHEAD,
    VALUE_SYSTEM,
    VALUE_USER,
    VALUE_SAMPLES,
    VALUE_PERIOD,
    VALUE_COUNT,
};

struct column {
    const char *name, *header;
    unsigned details; /* what the profile must keep */
    bool is_of_site;  /* a key reads either the site or the context, never both */
    /* Negative if `a` is shown first. */
    int (*compare)(const struct row_key *a, const struct row_key *b, const struct key_style *style);
    void (*format)(struct text *out, const struct row_key *key, const struct key_style *style);
    size_t least_width;
    enum value value;
    u64 branch_flags; /* those that the key reads */
};

typedef VEC(const struct column *) column_list;

/* A name may be abbreviated. */
struct error *column_find(const char *name, const struct column **found) MUST_USE;

bool column_list_has(const column_list *list, const char *name);

/* Appends the columns, named between commas, that the list lacks. */
struct error *column_list_add(column_list *list, const char *names) MUST_USE;
