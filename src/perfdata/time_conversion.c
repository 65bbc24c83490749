#include "perfdata/time_conversion.h"

bool time_conversion_init(struct time_conversion *conversion, u64 shift, u64 multiplier, u64 zero)
{
    *conversion = (struct time_conversion){0};
    if (shift >= 64 || multiplier > UINT32_MAX)
        return false;
    *conversion = (struct time_conversion){
        .usable = multiplier != 0, .shift = (u8)shift, .multiplier = (u32)multiplier, .zero = zero};
    return true;
}

bool time_conversion_parse(struct time_conversion *conversion, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    u64 shift = cursor_u64(&cursor), multiplier = cursor_u64(&cursor), zero = cursor_u64(&cursor);
    *conversion = (struct time_conversion){0};
    if (cursor.failed || !time_conversion_init(conversion, shift, multiplier, zero))
        return false;
    u64 cycles = cursor_u64(&cursor), mask = cursor_u64(&cursor);
    bool has_zero = cursor_u8(&cursor), wraps = cursor_u8(&cursor);
    /* The short form, from before Linux 5.10, was written only when there was a zero point. */
    if (cursor.failed)
        return true;
    conversion->usable &= has_zero;
    conversion->wraps = wraps;
    conversion->cycles = cycles;
    conversion->mask = mask;
    return true;
}

u64 time_to_cycles(const struct time_conversion *conversion, u64 time)
{
    if (!conversion->multiplier)
        return 0;
    return (u64)(((__uint128_t)(time - conversion->zero) << conversion->shift) /
                 conversion->multiplier);
}
