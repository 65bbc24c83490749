#include "perfdata/order.h"

static void release_up_to(struct order *order, u64 limit)
{
    keyed_vec *queue = &order->queue;
    if (order->taken) {
        queue->count -= order->taken;
        memmove(queue->items, queue->items + order->taken, queue->count * sizeof(struct keyed));
    }
    sort_keyed(queue, &order->scratch);
    size_t low = 0, high = queue->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (queue->items[middle].key <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    order->taken = 0;
    order->ready = low;
}

void order_end_round(struct order *order)
{
    release_up_to(order, order->round_limit);
    order->round_limit = order->newest;
}

void order_end_input(struct order *order)
{
    release_up_to(order, UINT64_MAX);
}

void order_free(struct order *order)
{
    vec_free(&order->queue);
    vec_free(&order->scratch);
}
