/* The mean of several runs, and how far that mean can be trusted. */
#pragma once

#include "count/tally.h"

/* All zeroes is one that has seen no run. */
struct repeats {
    u64_vec times;
    VEC(struct running_mean) cells;
};

struct running_mean {
    double mean, squares, enabled, running;
    u32 parts;
};

void repeats_add(struct repeats *repeats, const struct tally *tally);

/* Replaces the cells and the elapsed time with their means. Returns the deviation of the latter. */
double repeats_apply(const struct repeats *repeats, struct tally *tally);

void repeats_free(struct repeats *repeats);
