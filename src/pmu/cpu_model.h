/* Which processor this is. */
#pragma once

#include "base/types.h"

struct cpu_model {
    char *description; /* for people; NULL when the kernel gives none */
    char *id; /* "GenuineIntel,6,85,4", or Arm's MIDR in hex, as in a recording; may be NULL */
};

struct cpu_model cpu_model_read(void);
void cpu_model_free(struct cpu_model *model);
