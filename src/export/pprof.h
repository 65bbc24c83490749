/* Google's profile.proto, holding any number of recordings. */
#pragma once

#include "export/exported.h"

/* All zeroes is an empty one. Each table numbers its entries by their encoded contents. */
struct pprof {
    struct interner strings, mappings, functions, locations, value_types;
    struct text sample_parts;
    VEC(struct pprof_sample) samples;
    u64 start_time, duration;
    u32 first_event_name;
};

void pprof_add(struct pprof *pprof, const struct exported *exported);

/* Appends the message, not yet compressed. */
void pprof_encode(const struct pprof *pprof, struct text *out);
void pprof_free(struct pprof *pprof);
