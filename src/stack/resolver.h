/*
 * Each worker's cache from an address in an address space to its frame. This is the hottest lookup
 * in sear: a hit is one hash, one cache line and no lock. The cache has a fixed size.
 */
#pragma once

#include "machine/space.h"
#include "stack/frame.h"

#define RESOLVER_BITS 16

/* One address may have a location for each use, so that each use has a memo of its own. */
enum location_use {
    USE_FRAME, /* no memo */
    USE_ROOT_CHECK,
    USE_CONSUMER, /* this and all above belong to whoever consumes the samples */
};

struct location {
    u64 ip;
    const struct space *space;
    struct frame *frame; /* NULL when nothing is mapped there */
    u32 use;
    u32 memo; /* for the user to fill; 0 whenever the location is new */
};

struct resolver {
    struct frame_table *frames;
    struct location *locations; /* in sets of two, the more recent first */
    void *memory;
};

void resolver_init(struct resolver *resolver, struct frame_table *frames);
void resolver_free(struct resolver *resolver);

/* Forgets all memos, for a consumer that wants to drop what they refer to. */
void resolver_clear(struct resolver *resolver);

struct location *resolver_refill(struct resolver *resolver, struct location *set,
                                 const struct space *space, u64 ip, u32 use);

/* The result is valid until the next call. */
static inline struct location *resolver_locate(struct resolver *resolver, const struct space *space,
                                               u64 ip, u32 use)
{
    u64 hash = (ip + ((u64)use << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    struct location *set = &resolver->locations[(hash >> (64 - RESOLVER_BITS + 1)) * 2];
    if (LIKELY(set[0].ip == ip && set[0].space == space && set[0].use == use))
        return set;
    if (set[1].ip == ip && set[1].space == space && set[1].use == use)
        return set + 1;
    return resolver_refill(resolver, set, space, ip, use);
}

static inline struct frame *resolver_frame(struct resolver *resolver, const struct space *space,
                                           u64 ip)
{
    return resolver_locate(resolver, space, ip, USE_FRAME)->frame;
}
