/*
 * What a consumer made of the callers in a thread's last stack, such as their text.
 *
 * The next stack usually has most of the same callers. Their bytes are kept in one piece that grows
 * towards its front, as a stack does, so only the frames that changed are looked up and copied.
 */
#pragma once

#include "stack/stack.h"

/* Pieces are read in whole units that end where they do, so this much must lie in front of each. */
#define TRAIL_COPY_UNIT 32

struct trail_frame {
    u64 ip;
    size_t size; /* of the bytes for this frame and all that are further out */
};

/* All zeroes is a fresh one. */
struct trail {
    const struct space *space;
    u32 use;
    VEC(struct trail_frame) frames; /* outermost first */
    u8 *memory;
    size_t capacity;
};

/* Threads share these by hash; a collision costs only time. */
struct trails {
    struct trail by_thread[16];
};

static inline struct trail *trail_of(struct trails *trails, s32 tid, const struct stack_run *run)
{
    size_t index =
        (size_t)tid * 2 + (run->source == SOURCE_KERNEL || run->source == SOURCE_LBR_STITCHED);
    return &trails->by_thread[index % COUNT_OF(trails->by_thread)];
}

/*
 * Keeps the frames that the run's callers share with the last ones, and returns the index of the
 * outermost that is new. Push the frames from there down to 1.
 */
size_t trail_rewind(struct trail *trail, const struct stack_run *run, u32 use);

void trail_grow(struct trail *trail, size_t wanted);

static inline struct span trail_bytes(const struct trail *trail)
{
    size_t size = trail->frames.count ? vec_last(&trail->frames)->size : 0;
    return (struct span){size ? trail->memory + trail->capacity - size : NULL, size};
}

static inline void trail_push(struct trail *trail, u64 ip, struct span piece)
{
    size_t size = trail_bytes(trail).size + piece.size;
    if (UNLIKELY(size + TRAIL_COPY_UNIT > trail->capacity))
        trail_grow(trail, size + TRAIL_COPY_UNIT);
    u8 *to = trail->memory + trail->capacity - size;
    for (ptrdiff_t end = (ptrdiff_t)piece.size; end > 0; end -= TRAIL_COPY_UNIT)
        memcpy(to + end - TRAIL_COPY_UNIT, piece.data + end - TRAIL_COPY_UNIT, TRAIL_COPY_UNIT);
    vec_push(&trail->frames, {ip, size});
}

void trails_free(struct trails *trails);
