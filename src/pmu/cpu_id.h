/* The name by which tables of events know a processor: GenuineIntel-6-55-4, or Arm's MIDR in hex.
 */
#pragma once

#include "base/types.h"

/* $PERF_CPUID, or NULL. */
const char *cpu_id_override(void);

/* From the form that cpu_model and recordings have. The caller frees it. */
char *cpu_id_from_model(const char *model_id);

/* The override, or this machine's; "" if that is unknown. The caller frees it. */
char *cpu_id_current(void);

bool cpu_id_is_midr(const char *id);

/*
 * A MIDR matches the same part at that revision or a later one. Any other pattern is a regular
 * expression, which may leave out the stepping.
 */
bool cpu_id_matches(const char *pattern, const char *id);
