#include "profile/stack_counts.h"

#define BATCH 64
#define CACHED_STACKS 4096

#define SPARSE_LIMIT 65536

struct stack_slot {
    u32 hash;
    u32 number; /* the index of a stack, plus 1 */
};

static void grow(struct stack_counts *counts)
{
    size_t capacity = MAX(counts->capacity * 4, 4096);
    struct stack_slot *slots = alloc_table(capacity * sizeof(*slots));
    for (size_t i = 0; i < counts->capacity; i++) {
        if (!counts->slots[i].number)
            continue;
        size_t index = counts->slots[i].hash;
        while (slots[index & (capacity - 1)].number)
            index++;
        slots[index & (capacity - 1)] = counts->slots[i];
    }
    free(counts->slots);
    counts->slots = slots;
    counts->capacity = capacity;
}

static inline bool same_stack(const struct counted_stack *a, const struct counted_stack *b)
{
    return a->self == b->self && a->context == b->context && a->depth == b->depth &&
           (!a->depth || !memcmp(a->sites, b->sites, a->depth * sizeof(u32)));
}

static inline void count(struct stack_counts *counts, const struct counted_stack *stack, u32 hash)
{
    for (size_t index = hash;; index++) {
        struct stack_slot *slot = &counts->slots[index & (counts->capacity - 1)];
        if (!slot->number) {
            vec_push(&counts->stacks, *stack);
            vec_last(&counts->stacks)->sites =
                stack->depth ? arena_copy(&counts->sites, stack->sites, stack->depth * sizeof(u32))
                             : NULL;
            *slot = (struct stack_slot){hash, (u32)counts->stacks.count};
            counts->last_counted = slot->number - 1;
            return;
        }
        struct counted_stack *known = &counts->stacks.items[slot->number - 1];
        counts->last_counted = slot->number - 1;
        if (slot->hash == hash && same_stack(known, stack)) {
            tally_add(&known->tally, stack->tally);
            return;
        }
    }
}

static inline u32 hash_of_lone(const struct counted_stack *stack)
{
    return (u32)hash_pair((u64)stack->context << 32 | stack->self, 0);
}

static void count_batch(struct stack_counts *counts)
{
    vec_each (stack, &counts->batch) {
        u32 number = counts->slots[hash_of_lone(stack) & (counts->capacity - 1)].number;
        if (number)
            prefetch((uintptr_t)&counts->stacks.items[number - 1].self);
    }
    vec_each (stack, &counts->batch)
        count(counts, stack, hash_of_lone(stack));
    counts->batch.count = 0;
}

static inline void add_lone(struct stack_counts *counts, const struct counted_stack *stack)
{
    u32 hash = hash_of_lone(stack);
    if (counts->stacks.count < CACHED_STACKS)
        return count(counts, stack, hash);
    prefetch((uintptr_t)(&counts->slots[hash & (counts->capacity - 1)]));
    vec_push(&counts->batch, *stack);
    if (counts->batch.count == BATCH)
        count_batch(counts);
}

void stack_counts_add(struct stack_counts *counts, u32 context, u32 self, u32_vec *sites,
                      u64 period)
{
    /* A sparse table, because each collision is also a mispredicted branch. */
    if (UNLIKELY(counts->stacks.count * (counts->capacity < SPARSE_LIMIT ? 8 : 2) >=
                 counts->capacity))
        grow(counts);
    struct counted_stack stack = {sites->items, (u32)sites->count, context, self, {period, 1}};
    if (!stack.depth)
        return add_lone(counts, &stack);
    u64 head = (u64)context << 32 | self;
    u32 hash = (u32)hash_pair(head, hash_bytes(stack.sites, stack.depth * sizeof(u32)));
    prefetch((uintptr_t)(&counts->slots[hash & (counts->capacity - 1)]));
    if (counts->waiting.depth)
        count(counts, &counts->waiting, counts->waiting_hash);
    u32_vec spare = {counts->waiting_sites.items, 0, counts->waiting_sites.capacity};
    counts->waiting = stack;
    counts->waiting_hash = hash;
    counts->waiting_sites = *sites;
    *sites = spare;
}

u32 stack_counts_settle(struct stack_counts *counts)
{
    if (counts->waiting.depth)
        count(counts, &counts->waiting, counts->waiting_hash);
    counts->waiting.depth = 0;
    return counts->last_counted;
}

void stack_counts_finish(struct stack_counts *counts, struct profile *profile, u32 first_context)
{
    stack_counts_settle(counts);
    vec_push(&profile->first_stacks, (u32)profile->stacks.count);
    count_batch(counts);
    vec_free(&counts->batch);
    vec_reserve(&profile->stacks, counts->stacks.count);
    vec_each (stack, &counts->stacks) {
        stack->context += first_context;
        vec_push(&profile->stacks, *stack);
    }
    vec_push(&profile->storage, counts->sites);
    vec_free(&counts->stacks);
    vec_free(&counts->waiting_sites);
    free(counts->slots);
}
