#include "base/sort.h"

static const struct keyed *run_end(const struct keyed *start, const struct keyed *end)
{
    if (start == end)
        return end;
    while (++start < end && start[-1].key <= start->key)
        ;
    return start;
}

static struct keyed *merge(const struct keyed *left, const struct keyed *middle,
                           const struct keyed *end, struct keyed *out)
{
    const struct keyed *right = middle;
    while (left < middle && right < end) {
        /* Branch-free: which side is next is a coin toss. */
        bool from_right = right->key < left->key;
        *out++ = *(from_right ? right : left);
        right += from_right;
        left += !from_right;
    }
    out = mempcpy(out, left, (size_t)(middle - left) * sizeof(*out));
    return mempcpy(out, right, (size_t)(end - right) * sizeof(*out));
}

void sort_keyed(keyed_vec *items, keyed_vec *scratch)
{
    for (size_t merges = 2; merges > 1 && items->count > 1;) {
        const struct keyed *start = items->items, *end = start + items->count;
        const struct keyed *middle = run_end(start, end);
        if (middle == end)
            return;
        scratch->count = 0;
        vec_reserve(scratch, items->count);
        struct keyed *out = scratch->items;
        for (merges = 0; start < end; merges++) {
            const struct keyed *next = run_end(middle, end);
            out = merge(start, middle, next, out);
            start = next;
            middle = run_end(start, end);
        }
        keyed_vec merged = {scratch->items, items->count, scratch->capacity};
        *scratch = *items;
        *items = merged;
    }
}
