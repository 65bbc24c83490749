/* From Ice Lake on, the kernel's topdown events are shares of `slots`, which must lead their group.
 */
#pragma once

#include "pmu/selection.h"

#define SLOTS_CONFIG 0x400

bool selector_is_slots(const struct selector *selector);
bool selector_needs_slots(const struct selector *selector);

/* The slots event that can lead one that needs it. */
struct selector slots_leader_for(const struct selector *member, struct selection *selection);

/* Moves or adds `slots` to the head of each group that needs it, and gathers lone events under it.
 */
void slots_regroup(struct selection *selection);
