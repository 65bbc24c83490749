/*
 * The tree of the chains under one row. It is grown from the top by splitting the set of chains,
 * and a branch under the threshold is never entered, so the cost follows what is shown.
 *
 * Chains are deep and mostly alike, so they are not split a frame at a time. One is the guide, and
 * one pass finds where each of the others leaves it; that settles every node along the guide.
 */
#pragma once

#include "profile/chain_classes.h"
#include "profile/histogram.h"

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
    u32_vec touched, shared_lengths;
    struct call_tree_limits limits;
};

/* The root has no sites. It is valid until the next call. */
const struct call_node *call_tree_build(struct call_tree_builder *builder, const struct row *row,
                                        const struct call_tree_limits *limits);
void call_tree_builder_free(struct call_tree_builder *builder);
