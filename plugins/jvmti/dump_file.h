/* The process's jit-PID.dump. Every function may be called from any thread, and none is fatal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Encoded lines, which the caller frees. All zeroes is none. */
struct line_list {
    char *data;
    size_t size, capacity;
    uint64_t count;
};

/* Out of memory, the line is left out. */
void line_list_add(struct line_list *lines, const void *address, uint32_t number, const char *file);

void agent_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Warns and returns false if there will be no dump. Only the first call does anything. */
bool dump_file_open(void);

/* The time on the dump's clock. */
uint64_t dump_file_now(void);

void dump_file_add(uint64_t time, const char *name, const void *code, size_t size,
                   const struct line_list *lines);

void dump_file_close(void);
