/* The names of system calls, which each architecture numbers in its own way. */
#pragma once

#include "arch/arch.h"

#define SYSCALL_LIMIT 1024
#define SYSCALL_ARGUMENTS 6

/* NULL if unknown. A build knows aarch64's, and x86's if it has that machine's kernel headers. */
const char *syscall_name(const struct arch *arch, bool is_32_bit, u64 number);

/* What the call's tracepoints are named after, which is not always the call. */
const char *syscall_kernel_name(const char *name);
