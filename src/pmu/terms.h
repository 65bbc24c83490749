/* What stands between the slashes of an event: fields of its PMU, a named event, and settings. */
#pragma once

#include "pmu/selection.h"

/* Applies a list such as "event=0x3c,period=1000". Strings are kept in the arena. */
struct error *terms_apply(struct selector *selector, const char *list, const struct pmu_set *pmus,
                          struct arena *arena) MUST_USE;

/*
 * Makes the selector a generic, cache or raw event, if that is what the name is. On a hybrid CPU
 * the selector's PMU becomes part of the attr.
 */
bool terms_apply_generic_name(struct selector *selector, const char *name,
                              const struct pmu_set *pmus);

/* Applies letters such as "upp". Returns false, changing nothing, if that is not what they are. */
bool modifiers_apply(struct selector *selector, const char *letters, bool is_leader);
bool modifiers_are_valid(const char *letters);
