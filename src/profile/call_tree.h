/*
 * The tree of the chains under one row. It is grown from the top by splitting the set of chains,
 * and a branch under the threshold is never entered, so the cost follows what is shown.
 */
#pragma once

#include "profile/histogram.h"

enum chain_key { CHAIN_BY_FUNCTION, CHAIN_BY_ADDRESS, CHAIN_BY_LINE };

/* Which sites are the same frame of a tree. Shared by all builders. */
struct chain_classes {
    u32 *of_site;              /* in the order that breaks ties between siblings */
    const struct site **sites; /* one for each class */
    size_t count;
};

void chain_classes_init(struct chain_classes *classes, const struct profile *profile,
                        enum chain_key key);
void chain_classes_free(struct chain_classes *classes);

/* A run of frames with no branch in it. */
struct call_node {
    const struct site **sites;
    size_t site_count;
    struct tally total, self; /* `self` is of the chains that end here */
    struct call_node *parent;
    struct call_node *children; /* heaviest first */
    size_t child_count;
};

struct call_tree_limits {
    u64 least_period;
    double least_percent; /* of what a node's children hold together */
};

/* For one thread at a time. */
struct call_tree_builder {
    const struct histogram *histogram;
    const struct chain_classes *classes;
    struct arena arena;
    VEC(struct chain_cursor) cursors, spare;
    struct class_bucket *buckets;
    u32_vec touched;
};

/* The root has no sites. It is valid until the next call. */
const struct call_node *call_tree_build(struct call_tree_builder *builder, const struct row *row,
                                        const struct call_tree_limits *limits);
void call_tree_builder_free(struct call_tree_builder *builder);
