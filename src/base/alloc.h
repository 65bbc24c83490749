/*
 * Allocation that does not fail. Sizes that come from a file are checked against that file before
 * they get here, so running out of memory is the machine's fault and ends the program.
 */
#pragma once

#include "base/types.h"

#include <stdlib.h>

void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/*
 * Not zeroed. A large block gets huge pages, which save most of the cost of faulting it in and of
 * missing the TLB. This one alone returns NULL on failure.
 */
void *alloc_large(size_t size);

/* Zeroed memory for a hash table. It starts on a cache line. */
void *alloc_table(size_t size) __attribute__((returns_nonnull));

char *alloc_string(const char *string) __attribute__((returns_nonnull));
char *alloc_substring(const char *string, size_t length) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) FORMAT(1, 2) __attribute__((returns_nonnull));

#define alloc_one(type) ((type *)alloc_zeroed(1, sizeof(type)))
#define alloc_array(type, count) ((type *)alloc_zeroed(count, sizeof(type)))

void alloc_cleanup(void *variable);

/* Frees a pointer variable when it goes out of scope. */
#define AUTO_FREE CLEANUP(alloc_cleanup)
