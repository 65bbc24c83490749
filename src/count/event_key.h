/*
 * An event's name reduced to what it counts, so that cycles:u, cpu/CPU_CLK_UNHALTED.THREAD/u,
 * cpu/event=0x3c/u and r3c:u can be seen to be the same without the machine that counted them.
 */
#pragma once

#include "pmu/tables.h"

struct event_key {
    char *identity;
    char *pmu;    /* "" for the only kind of core, or for none in particular */
    char *levels; /* "", "u" or "k" */
};

/* `tables` may be NULL, which leaves names as they are. `core` is the PMU to assume, or NULL. */
struct event_key event_key_of(const char *name, const struct tables *tables, const char *core);
void event_key_free(struct event_key *key);

/* Whether a PMU is one kind of core of a hybrid processor. */
bool pmu_name_is_hybrid(const char *pmu);
