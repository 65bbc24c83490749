/* Turns the records that announce memory into objects and mappings. */
#pragma once

#include "machine/machine.h"

bool mapping_has_no_file(const struct mmap_record *mmap);

/* Whether a runtime could put code there. */
bool mapping_can_hold_jit_code(const struct mmap_record *mmap);

/* The object for a process's executable memory that has no file. */
struct object *mappings_anonymous_code(struct machine *machine, s32 pid, u64 time);

/* Each returns false for a malformed record. */
bool mappings_apply_mmap(struct machine *machine, const struct record *record, u64 time);
bool mappings_apply_ksymbol(struct machine *machine, const struct record *record);
