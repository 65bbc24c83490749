/* One worker's way from addresses to the profile's sites. Each address is worked out once. */
#pragma once

#include "profile/profile.h"

#define NO_SITE UINT32_MAX

enum level { LEVEL_USER, LEVEL_KERNEL, LEVEL_HYPERVISOR, LEVEL_GUEST_KERNEL, LEVEL_GUEST_USER };

struct site_list {
    u32 self; /* the site of a sample at this address; NO_SITE if it is hidden */
    u32 count;
    u32 sites[]; /* what the address is in a stack, innermost first */
};

struct site_lists {
    struct profile *profile;
    u32_vec store; /* a location's memo is the index of its list */
    struct map by_hash, by_symbol, noted;
    struct text scratch;
};

void site_lists_init(struct site_lists *lists, struct profile *profile);
void site_lists_free(struct site_lists *lists);

static inline u32 site_use(enum level level, enum frame_lookup lookup)
{
    return USE_CONSUMER + level * LOOKUP_COUNT + lookup;
}

u32 site_list_make(struct site_lists *lists, struct worker *worker, const struct location *location,
                   enum level level, enum frame_lookup lookup);

/* `location` is for site_use(level, lookup). The result is valid until the next call. */
static inline const struct site_list *site_list_at(struct site_lists *lists, struct worker *worker,
                                                   struct location *location, enum level level,
                                                   enum frame_lookup lookup)
{
    if (UNLIKELY(!location->memo))
        location->memo = site_list_make(lists, worker, location, level, lookup);
    return (const struct site_list *)(lists->store.items + location->memo);
}

/* For an address that may be the thread's or the kernel's. */
const struct site_list *site_list_anywhere(struct site_lists *lists, struct worker *worker,
                                           const struct observation *observation, u64 address);

/* The site that differs from another only in its note. */
u32 site_with_note(struct site_lists *lists, u32 site, u64 note);
