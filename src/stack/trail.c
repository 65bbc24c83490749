#include "stack/trail.h"

size_t trail_rewind(struct trail *trail, const struct stack_run *run, u32 use)
{
    bool comparable = trail->space == run->space && trail->use == use;
    size_t limit = comparable ? MIN(trail->frames.count, run->count - 1) : 0, shared = 0;
    while (shared < limit && trail->frames.items[shared].ip == run->ips[run->count - 1 - shared])
        shared++;
    trail->space = run->space;
    trail->use = use;
    trail->frames.count = shared;
    return run->count - 1 - shared;
}

void trail_grow(struct trail *trail, size_t wanted)
{
    struct span kept = trail_bytes(trail);
    size_t capacity = MAX(wanted * 2, 4 * KIB);
    u8 *memory = alloc_zeroed(capacity, 1);
    if (kept.size)
        memcpy(memory + capacity - kept.size, kept.data, kept.size);
    free(trail->memory);
    trail->memory = memory;
    trail->capacity = capacity;
}

void trails_free(struct trails *trails)
{
    for (size_t i = 0; i < COUNT_OF(trails->by_thread); i++) {
        vec_free(&trails->by_thread[i].frames);
        free(trails->by_thread[i].memory);
    }
}
