#include "count/repeats.h"

#include <math.h>

/* Welford's method, which keeps its precision when the values are large and close together. */
static void add_value(struct running_mean *running, double value, size_t count)
{
    double step = value - running->mean;
    running->mean += step / (double)count;
    running->squares += step * (value - running->mean);
}

static double deviation_of_mean(const struct running_mean *running, size_t count)
{
    return count > 1 ? sqrt(running->squares / (double)(count - 1) / (double)count) : 0;
}

void repeats_add(struct repeats *repeats, const struct tally *tally)
{
    vec_push(&repeats->times, tally->elapsed);
    vec_extend(&repeats->cells, tally->cells.count);
    for (size_t i = 0; i < tally->cells.count; i++) {
        struct running_mean *running = &repeats->cells.items[i];
        const struct cell *cell = &tally->cells.items[i];
        add_value(running, cell->value, repeats->times.count);
        running->enabled += (double)cell->enabled;
        running->running += (double)cell->running;
        running->parts = MAX(running->parts, cell->parts);
    }
}

double repeats_apply(const struct repeats *repeats, struct tally *tally)
{
    size_t count = repeats->times.count;
    for (size_t i = 0; i < repeats->cells.count; i++) {
        const struct running_mean *running = &repeats->cells.items[i];
        tally->cells.items[i] =
            (struct cell){running->mean, (u64)(running->enabled / (double)count),
                          (u64)(running->running / (double)count), running->parts,
                          deviation_of_mean(running, count)};
    }
    struct running_mean time = {0};
    for (size_t i = 0; i < count; i++)
        add_value(&time, (double)repeats->times.items[i], i + 1);
    tally->elapsed = (u64)time.mean;
    return deviation_of_mean(&time, count);
}

void repeats_free(struct repeats *repeats)
{
    vec_free(&repeats->times);
    vec_free(&repeats->cells);
}
