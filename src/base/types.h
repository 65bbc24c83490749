/* Short names for fixed-width types, and the compiler attributes that the whole tree uses. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

/* Records inside a compressed stream are not aligned. */
typedef u64 unaligned_u64 __attribute__((aligned(1), may_alias));
typedef u32 unaligned_u32 __attribute__((aligned(1), may_alias));

/* Bytes that someone else owns. */
struct span {
    const u8 *data;
    size_t size;
};

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ALIGN_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define BIT(index) (UINT64_C(1) << (index))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

#define CACHE_LINE ((size_t)64)

/* Takes a number, because the address is a guess that may be outside any object. */
static inline void prefetch(uintptr_t address)
{
    __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr)
    /* Otherwise gcc takes a function that only prefetches for one with no effect, and drops it. */
    __asm__ volatile("");
}

#define CLEANUP(function) __attribute__((cleanup(function)))
#define FORMAT(string, first) __attribute__((format(printf, string, first)))
#define MUST_USE __attribute__((warn_unused_result))
#define PACKED __attribute__((packed))
#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
