/*
 * A JIT compiler for x86-64 that moves its code and reuses its memory.
 *
 *     jit [ROUNDS [SPINS]]
 *
 * Each round loads a function "code_N" over earlier ones, runs it, moves it and runs it again.
 * While it runs, the thread has the same name, so every sample says what it must be attributed to.
 * The functions have lines and unwind tables, and no frame pointer.
 *
 * It writes jit-PID.dump in the current folder, stamped with the TSC if JITDUMP_USE_ARCH_TIMESTAMP
 * is set. First and last, it prints the TSC and CLOCK_MONOTONIC at one instant.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LOAD, MOVE, LINES, CLOSE, UNWIND };
enum { HEAP_SIZE = 4096, LOOP_AT = 3, FIRST_LINE = 10 };

static int dump, uses_tsc;
static unsigned char *heap, record[512];
static size_t record_size;

/* Not through the vDSO, which would try for ever when it is single-stepped. */
static uint64_t monotonic(void)
{
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t tsc(void)
{
    __builtin_ia32_lfence();
    return __builtin_ia32_rdtsc();
}

static void print_clocks(void)
{
    uint64_t shortest = UINT64_MAX, cycles = 0, time = 0;
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t before = tsc(), now = monotonic(), taken = tsc() - before;
        if (taken < shortest)
            shortest = taken, cycles = before + taken / 2, time = now;
    }
    printf("%lu %lu\n", cycles, time);
}

static void add(const void *data, size_t size)
{
    memcpy(record + record_size, data, size);
    record_size += size;
}

#define ADD(type, ...) add((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void begin(uint32_t type)
{
    ADD(uint32_t, type, 0);
    ADD(uint64_t, uses_tsc ? tsc() : monotonic());
}

static void flush(void)
{
    if (write(dump, record, record_size) != (ssize_t)record_size)
        exit(1);
    record_size = 0;
}

static void end(void)
{
    memcpy(record + 4, &(uint32_t){(uint32_t)record_size}, 4);
    flush();
}

static void open_dump(void)
{
    char path[32];
    snprintf(path, sizeof(path), "jit-%d.dump", getpid());
    dump = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
    ADD(uint32_t, 0x4A695444, 1, 40, 62, 0, (uint32_t)getpid());
    ADD(uint64_t, uses_tsc ? tsc() : monotonic(), (uint64_t)uses_tsc);
    flush();
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
        exit(1);
}

/* The loop grows with the round, so that code of the wrong round decodes differently. */
static size_t compile(unsigned char *code, int round)
{
    size_t nops = (size_t)round % 5;
    memcpy(code, "\x55\x31\xed", LOOP_AT); /* push %rbp; xor %ebp,%ebp */
    memset(code + LOOP_AT, 0x90, nops);
    /* dec %rdi; jnz LOOP; pop %rbp; ret */
    unsigned char rest[] = {0x48, 0xff, 0xcf, 0x75, (unsigned char)(-5 - (int)nops), 0x5d, 0xc3};
    memcpy(code + LOOP_AT + nops, rest, sizeof(rest));
    return LOOP_AT + nops + sizeof(rest);
}

static void write_lines(uint64_t address, const char *name)
{
    begin(LINES);
    ADD(uint64_t, address, 2, address);
    ADD(uint32_t, FIRST_LINE, 0);
    add(name, strlen(name));
    add(".src", 5);
    ADD(uint64_t, address + LOOP_AT);
    ADD(uint32_t, FIRST_LINE + 1, 0);
    add("\xff", 2);
    end();
}

/* Distances are as if .eh_frame followed the code at a multiple of 8, and .eh_frame_hdr followed
 * it. */
static void write_unwind_tables(size_t size)
{
    enum { CIE = 24, FDE = 32, TABLE = CIE + FDE + 4, INDEX = 20 };
    int32_t padded = (int32_t)(size + 7) / 8 * 8;
    begin(UNWIND);
    ADD(uint64_t, TABLE + INDEX, INDEX, 0);
    ADD(int32_t, CIE - 4, 0);
    ADD(uint8_t, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0);
    ADD(int32_t, FDE - 4, CIE + 4, -(padded + CIE + 8), (int32_t)size);
    /* After the push, the frame is 16 bytes and holds %rbp; at the return, it is 8 again. */
    ADD(uint8_t, 0, 0x41, 0x0e, 16, 0x86, 2, (uint8_t)(0x40 + size - 2), 0x0e, 8, 0xc6, 0, 0, 0, 0,
        0, 0);
    ADD(int32_t, 0, 0x3b031b01, -(TABLE + 4), 1, -(padded + TABLE), CIE - TABLE);
    end();
}

static void write_thread(void)
{
    ADD(uint32_t, (uint32_t)getpid(), (uint32_t)gettid());
}

/* Each change of protection makes the kernel announce the heap again, after the code's record. */
__attribute__((noinline)) static void run(unsigned char *code, const char *name, uint64_t spins)
{
    mprotect(heap, HEAP_SIZE, PROT_READ | PROT_EXEC);
    prctl(PR_SET_NAME, name);
    ((void (*)(uint64_t))code)(spins);
    prctl(PR_SET_NAME, "jit");
    mprotect(heap, HEAP_SIZE, PROT_READ | PROT_WRITE);
}

static void play_round(int round, uint64_t spins)
{
    char name[24];
    snprintf(name, sizeof(name), "code_%d", round);
    unsigned char *first = heap + round % 3 * 4, *second = heap + 64 + round % 2 * 6;
    uint64_t from = (uintptr_t)first, to = (uintptr_t)second;
    size_t size = compile(first, round);
    write_lines(from, name);
    write_unwind_tables(size);
    begin(LOAD);
    write_thread();
    ADD(uint64_t, from, from, size, (uint64_t)round);
    add(name, strlen(name) + 1);
    add(first, size);
    end();
    run(first, name, spins);

    memcpy(second, first, size);
    memset(first, 0xcc, size);
    begin(MOVE);
    write_thread();
    ADD(uint64_t, to, from, to, size, (uint64_t)round);
    end();
    run(second, name, spins);
}

int main(int count, char **arguments)
{
    int rounds = count > 1 ? atoi(arguments[1]) : 20;
    uint64_t spins = count > 2 ? strtoull(arguments[2], NULL, 10) : 4000000;
    const char *variable = getenv("JITDUMP_USE_ARCH_TIMESTAMP");
    uses_tsc = variable && *variable && strcmp(variable, "0") != 0;
    heap = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    open_dump();
    print_clocks();
    for (int round = 0; round < rounds; round++)
        play_round(round, spins);
    print_clocks();
    begin(CLOSE);
    end();
    return 0;
}
