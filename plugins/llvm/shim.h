/*
 * What libsear-llvm.so exports. LLVM's symbolizer has no C interface, so this is one. No name here
 * is also defined by sear, so neither can stand in for the other.
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The strings are NULL when unknown, and last only for the call. */
typedef void sear_llvm_visitor(void *context, const char *function, const char *path,
                               uint32_t line);

#pragma GCC visibility push(default)

const char *sear_llvm_version(void);

/* NULL if the file cannot be read. The result is for one thread at a time. */
void *sear_llvm_open(const char *path);

/* Visits the functions at an address, innermost first. Their names are mangled. */
void sear_llvm_find(void *file, uint64_t address, sear_llvm_visitor *visit, void *context);

void sear_llvm_close(void *file);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
