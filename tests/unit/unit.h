/* What the unit tests share: cmocka, checks of errors, and random numbers from a fixed seed. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <setjmp.h>

/* cmocka needs the standard headers first. */
#include <cmocka.h>

#define TEST(name) static void name(UNUSED void **state)
#define REPEAT(index, count)                                                                       \
    for (size_t index = 0, index##_end = (count); index < index##_end; index++)

/* The compiler knows that a failure of this check ends the test, which it does not for cmocka's. */
#define require(condition) ((condition) ? (void)0 : (assert_true(condition), __builtin_abort()))

static inline void assert_ok(struct error *error)
{
    if (error)
        fail_msg("%s", error->message);
}

static inline void assert_contains(const char *string, const char *part)
{
    if (!string || !strstr(string, part))
        fail_msg("'%s' lacks '%s'", string ? string : "(nothing)", part);
}

/* Frees the error. */
static inline void assert_error(struct error *error, const char *part)
{
    assert_contains(error ? error->message : NULL, part);
    error_free(error);
}

/* Empties the text, ready for the next check. */
#define assert_text(text, expected)                                                                \
    (assert_string_equal(text_string(text), expected), (text)->size = 0)

/* SplitMix64: the same sequence on every run and every machine. */
static inline u64 random_u64(void)
{
    static u64 seed;
    u64 value = seed += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static inline u64 random_below(u64 limit)
{
    return random_u64() % limit;
}

static inline void random_bytes(struct text *text, size_t size)
{
    REPEAT (i, size)
        text_char(text, (char)random_u64());
}
