/* The layout of jit-PID.dump, for sear and for the agent that writes one. Needs only libc. */
#pragma once

#include <stdint.h>

#define JITDUMP_MAGIC 0x4A695444u /* in the writer's byte order */
#define JITDUMP_VERSION 1
#define JITDUMP_STAMPS_CYCLES 1u /* a flag: times are the CPU's counter, not CLOCK_MONOTONIC */
#define JITDUMP_CYCLES_VARIABLE "JITDUMP_USE_ARCH_TIMESTAMP"
#define JITDUMP_SAME_FILE "\xff" /* in place of a line's file name */

struct jitdump_header {
    uint32_t magic, version, size, elf_machine, reserved, pid;
    uint64_t time, flags;
};

/* Lines and unwind tables come before the load that they describe. */
enum jitdump_type { JITDUMP_LOAD, JITDUMP_MOVE, JITDUMP_LINES, JITDUMP_CLOSE, JITDUMP_UNWIND };

struct jitdump_prefix {
    uint32_t type, size;
    uint64_t time;
};

/* The name follows, and the code is the last thing in the record. */
struct jitdump_load {
    struct jitdump_prefix prefix;
    uint32_t pid, tid;
    uint64_t unused_address, address, size, index;
};

struct jitdump_lines {
    struct jitdump_prefix prefix;
    uint64_t address, count;
};

/* Not aligned. The file's name follows. */
struct jitdump_line {
    uint64_t address;
    uint32_t line, column;
};
