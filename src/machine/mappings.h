/* Turns the records that announce memory into objects and mappings. */
#pragma once

#include "machine/machine.h"

/* Each returns false for a malformed record. */
bool mappings_apply_mmap(struct machine *machine, const struct record *record, u64 time);
bool mappings_apply_ksymbol(struct machine *machine, const struct record *record);
