/* Where each CPU sits: in which socket, die, cluster, core, NUMA node and cache. */
#pragma once

#include "base/words.h"
#include "perfdata/recording.h"

/* An id that is not known is 0. */
struct cpu_position {
    int socket, die, cluster, core, node;
    int cache, cache_level;
};

typedef VEC(struct cpu_position) topology; /* by CPU number */

/* `cache_level` is the level whose caches matter, or 0 for the last. */
void topology_read(topology *cpus, const int_vec *online, unsigned cache_level);

/* Returns false if the recording does not say. It never says which the clusters are. */
bool topology_from_recording(topology *cpus, const struct recording *recording,
                             unsigned cache_level);

static inline struct cpu_position topology_position(const topology *cpus, int cpu)
{
    return cpu >= 0 && (size_t)cpu < cpus->count ? cpus->items[cpu] : (struct cpu_position){0};
}

static inline bool cpu_shares_core(struct cpu_position a, struct cpu_position b)
{
    return a.socket == b.socket && a.die == b.die && a.cluster == b.cluster && a.core == b.core;
}
