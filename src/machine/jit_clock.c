#include "machine/jit_clock.h"

#include "jit/format.h"

#include <time.h>

bool jit_clock_is_needed(const struct recording *recording)
{
    vec_each (event, &recording->events)
        if (!(*event)->attr.sample_id_all || !((*event)->attr.sample_type & PERF_SAMPLE_TIME))
            return false;
    return true;
}

struct error *jit_clock_check(const struct jit_dump *dump, const struct recording *recording,
                              const struct time_conversion *conversion)
{
    bool chosen = false, monotonic = true;
    vec_each (event, &recording->events) {
        const struct perf_event_attr *attr = &(*event)->attr;
        chosen |= attr->use_clockid;
        monotonic &= attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
    }
    if (!dump->stamps_cycles && !monotonic)
        return error_new("it has times from CLOCK_MONOTONIC and the recording does not; record "
                         "with -k mono, or for Intel PT use a runtime that obeys %s=1",
                         JITDUMP_CYCLES_VARIABLE);
    if (dump->stamps_cycles && chosen)
        return error_new("it has times from the cycle counter, which fit only the kernel's own "
                         "clock; record with -k perf, or run the program without %s",
                         JITDUMP_CYCLES_VARIABLE);
    if (dump->stamps_cycles && !conversion->usable)
        return error_new(
            "it has times from the cycle counter, and the recorded kernel did not say "
            "how to convert them (no TIME_CONV); run without %s and record with -k mono",
            JITDUMP_CYCLES_VARIABLE);
    return NULL;
}
