/* How much this process's own memory has grown since it warmed up. */
#pragma once

#include "base/types.h"

struct growth {
    u64 next_look, baseline;
};

/* What is taken during the warm-up, such as the symbols of all that runs, is not growth. */
void growth_start(struct growth *growth, u64 warm_up);

/* In bytes. It looks a few times a second, and gives 0 in between. */
u64 growth_measure(struct growth *growth);
