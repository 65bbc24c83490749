#include "stack/stitch.h"

#define DEEPEST_TAIL 8192

struct thread_history {
    VEC(struct branch) entries; /* of the previous sample, newest first */
    u64 newest_slot;
    u64_vec tail; /* outermost first */
};

/* Where the sample's oldest entry was in the previous sample, or SIZE_MAX. */
static size_t find_overlap(const struct thread_history *history, const struct sample *sample,
                           unsigned ring_size)
{
    size_t count = sample->branch_count;
    if (!count || count > ring_size || sample->branch_hardware_index >= ring_size)
        return SIZE_MAX;
    u64 oldest_slot = (sample->branch_hardware_index + ring_size + 1 - count) % ring_size;
    size_t index = (history->newest_slot + ring_size - oldest_slot) % ring_size;
    return index < history->entries.count &&
                   !memcmp(&history->entries.items[index], &sample->branches[count - 1],
                           sizeof(struct branch))
               ? index
               : SIZE_MAX;
}

void stitcher_extend(struct stitcher *stitcher, const void *thread, const struct sample *sample,
                     u64_vec *callers)
{
    union map_value *slot = map_slot(&stitcher->threads, (uintptr_t)thread, 0);
    if (!slot->pointer)
        slot->pointer = alloc_one(struct thread_history);
    struct thread_history *history = slot->pointer;
    size_t overlap = find_overlap(history, sample, stitcher->ring_size);
    if (overlap == SIZE_MAX || history->tail.count > DEEPEST_TAIL)
        history->tail.count = 0;
    for (size_t i = history->entries.count; overlap != SIZE_MAX && --i > overlap;)
        vec_push(&history->tail, history->entries.items[i].from);
    for (size_t i = history->tail.count; i--;)
        vec_push(callers, history->tail.items[i]);

    history->newest_slot = sample->branch_hardware_index;
    history->entries.count = 0;
    for (size_t i = 0; i < sample->branch_count; i++)
        vec_push(&history->entries, sample->branches[i]);
}

void stitcher_free(struct stitcher *stitcher)
{
    for (size_t i = 0; i < stitcher->threads.capacity; i++) {
        struct thread_history *history = stitcher->threads.entries[i].value.pointer;
        if (!history)
            continue;
        vec_free(&history->entries);
        vec_free(&history->tail);
        free(history);
    }
    map_free(&stitcher->threads);
}
