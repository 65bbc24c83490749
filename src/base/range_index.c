#include "base/range_index.h"

#include "base/sort.h"

static void sort_ranges(range_index *index)
{
    AUTO_VEC keyed_vec order = {0};
    AUTO_VEC keyed_vec scratch = {0};
    vec_each (range, index)
        vec_push(&order, {.key = range->start, .pointer = range});
    sort_keyed(&order, &scratch);
    range_index sorted = {0};
    vec_reserve(&sorted, order.count);
    vec_each (entry, &order)
        vec_push(&sorted, *(const struct range *)entry->pointer);
    vec_free(index);
    *index = sorted;
}

void range_index_finish(range_index *index)
{
    for (size_t i = 1; i < index->count; i++) {
        if (index->items[i - 1].start > index->items[i].start) {
            sort_ranges(index);
            break;
        }
    }
    for (size_t i = 0; i < index->count; i++) {
        u32 outer = (u32)i;
        while (outer && index->items[outer - 1].end <= index->items[i].end)
            outer = index->items[outer - 1].outer;
        index->items[i].outer = outer;
    }
}

/* Searches the first `count` ranges, which all start at or before the address. */
static const struct range *search_back(const range_index *index, size_t count, u64 address)
{
    while (count && index->items[count - 1].end <= address)
        count = index->items[count - 1].outer;
    return count ? &index->items[count - 1] : NULL;
}

const struct range *range_index_find(const range_index *index, u64 address)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return search_back(index, low, address);
}

const struct range *range_index_find_next(const range_index *index, const struct range *found,
                                          u64 address)
{
    return search_back(index, (size_t)(found - index->items), address);
}
