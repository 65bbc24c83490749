/*
 * The memory of a process that has a dump. The kernel announces a runtime's code heap again
 * whenever it grows or changes protection, and that must not hide the code in it.
 */
#pragma once

#include "machine/machine.h"

void jit_memory_place(struct machine *machine, const struct jit_source *source,
                      const struct jit_placement *placement, u64 time);

/* Maps memory that can hold JIT code, but only around the code that is there. */
void jit_memory_underlay(struct machine *machine, struct thread *thread,
                         const struct mapping *mapping, u64 time);

/* Call for every other mapping of such a process. */
void jit_memory_forget(struct machine *machine, struct process *process,
                       const struct mapping *mapping);
