/* The names of the kernel's generic events, and a name for an event that is only an attr. */
#pragma once

#include "base/text.h"

#include <linux/perf_event.h>

struct generic_event {
    u32 type, config;
    const char *name;
    const char *alias;    /* or NULL */
    const char *constant; /* as in <linux/perf_event.h> */
};

/* Hardware and software events. The list ends with a NULL name. */
extern const struct generic_event generic_events[];

const struct generic_event *generic_event_find(u32 type, u64 config);

/* Appends a name such as L1-dcache-load-misses. Returns false if there is no such cache event. */
bool cache_event_name(struct text *name, u64 config);

/* Accepts every spelling of a cache event that perf does. */
bool cache_event_parse(const char *name, u64 *config);

void event_name_from_attr(struct text *name, const struct perf_event_attr *attr);
