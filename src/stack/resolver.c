#include "stack/resolver.h"

#define CACHE_LINE 64
#define TABLE_SIZE (sizeof(struct location) << RESOLVER_BITS)

void resolver_init(struct resolver *resolver, struct frame_table *frames)
{
    resolver->frames = frames;
    resolver->memory = alloc_zeroed(1, TABLE_SIZE + CACHE_LINE);
    size_t misalignment = (uintptr_t)resolver->memory % CACHE_LINE;
    resolver->locations = (struct location *)((u8 *)resolver->memory + CACHE_LINE - misalignment);
}

void resolver_free(struct resolver *resolver)
{
    free(resolver->memory);
}

void resolver_clear(struct resolver *resolver)
{
    memset(resolver->locations, 0, TABLE_SIZE);
}

static bool still_describes(const struct location *location, const struct mapping *mapping)
{
    if (!mapping || !location->frame)
        return !mapping && !location->frame;
    return location->frame->object == mapping->object &&
           location->frame->offset == location->ip - mapping->bias;
}

struct location *resolver_refill(struct resolver *resolver, struct location *set,
                                 const struct space *space, u64 ip, u32 use)
{
    const struct mapping *mapping = space_find(space, ip);
    /* Most changes to a space, and most forks, leave this address as it was. */
    for (struct location *way = set; way < set + 2; way++) {
        if (way->ip == ip && way->use == use && still_describes(way, mapping)) {
            way->space = space;
            return way;
        }
    }
    set[1] = set[0];
    set[0] = (struct location){.ip = ip, .space = space, .use = use};
    if (mapping)
        set[0].frame = frame_table_get(resolver->frames, mapping->object, ip - mapping->bias);
    return set;
}
