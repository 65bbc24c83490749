/*
 * An address space: which object is mapped where.
 *
 * It is a persistent search tree, so a pointer to its root is a snapshot that costs nothing and
 * that any thread may read while later mappings are added. NULL is the empty space. An insertion
 * copies only the path that it changes, and not even that for nodes made since the last snapshot.
 */
#pragma once

#include "base/arena.h"

struct mapping {
    u64 start, end;
    u64 bias;              /* address minus offset in the object */
    struct object *object; /* NULL for a hole */
};

struct space {
    struct mapping mapping;
    struct space *left, *right;
    u32 priority; /* random; parents' are highest, which keeps the tree shallow */
    u32 epoch;
};

/* Owns the nodes of any number of spaces. All zeroes is a fresh one. */
struct space_builder {
    struct arena arena;
    u32 epoch;
    u64 node_count;
};

/* Call before a root is shared or kept: from then on, no node that exists now is changed. */
static inline void space_builder_freeze(struct space_builder *builder)
{
    builder->epoch++;
}

/* Returns the space with the mapping laid over whatever was there. */
struct space *space_insert(struct space_builder *builder, struct space *space,
                           const struct mapping *mapping);

/* The first mapping or hole that ends after the address, or NULL. */
static inline const struct mapping *space_next(const struct space *space, u64 address)
{
    const struct mapping *found = NULL;
    while (space) {
        bool is_after = space->mapping.end > address;
        found = is_after ? &space->mapping : found;
        space = is_after ? space->left : space->right;
    }
    return found;
}

/* NULL when nothing is mapped there. */
static inline const struct mapping *space_find(const struct space *space, u64 address)
{
    while (space && (address < space->mapping.start || address >= space->mapping.end))
        space = address < space->mapping.start ? space->left : space->right;
    return space && space->mapping.object ? &space->mapping : NULL;
}
