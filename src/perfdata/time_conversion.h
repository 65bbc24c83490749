/*
 * The TIME_CONV record: how the CPU's cycle counter (the TSC, on x86) maps to perf's default clock.
 * It says nothing about a clock that was chosen with -k.
 */
#pragma once

#include "perfdata/format.h"

/* All zeroes is "no conversion". */
struct time_conversion {
    bool usable; /* the kernel gave the counter's zero point */
    bool wraps;  /* the counter has only the bits of `mask`, and read `cycles` not long before */
    u8 shift;
    u32 multiplier;
    u64 zero, cycles, mask;
};

/* Takes the short and the long form. Returns false, and no conversion, for a malformed record. */
bool time_conversion_parse(struct time_conversion *conversion, const struct record *record);

/* Checks and takes the three numbers where they come from elsewhere, such as AUXTRACE_INFO. */
bool time_conversion_init(struct time_conversion *conversion, u64 shift, u64 multiplier, u64 zero);

static inline u64 time_from_cycles(const struct time_conversion *conversion, u64 cycles)
{
    if (conversion->wraps)
        cycles = conversion->cycles + ((cycles - conversion->cycles) & conversion->mask);
    return conversion->zero +
           (u64)((__uint128_t)cycles * conversion->multiplier >> conversion->shift);
}

/* Rounds down, and gives the full count of a counter that wraps. 0 if there is no conversion. */
u64 time_to_cycles(const struct time_conversion *conversion, u64 time);
