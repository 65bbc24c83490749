/* SPDX-License-Identifier: MIT */
/*
 * The interface of a filter for --dlfilter. A filter built with this header runs under both sear
 * and perf. It defines any of the entry points at the end, and, if it wants to call back:
 *
 *     struct perf_dlfilter_fns perf_dlfilter_fns;    (never const: the loader fills it in)
 *
 * Structures only ever grow at their end, and `size` tells how much of one there is.
 */
#ifndef _LINUX_PERF_DLFILTER_H // NOLINT: perf's guard, so that either header can stand in
#define _LINUX_PERF_DLFILTER_H // NOLINT

#include <linux/perf_event.h>
#include <linux/types.h>

#define PERF_DLFILTER_HAS_MACHINE_PID

#ifdef __cplusplus
extern "C" {
#endif

/* What kind of branch a sample from a hardware trace is. */
enum {
    PERF_DLFILTER_FLAG_BRANCH = 0x1,
    PERF_DLFILTER_FLAG_CALL = 0x2,
    PERF_DLFILTER_FLAG_RETURN = 0x4,
    PERF_DLFILTER_FLAG_CONDITIONAL = 0x8,
    PERF_DLFILTER_FLAG_SYSCALLRET = 0x10,
    PERF_DLFILTER_FLAG_ASYNC = 0x20,
    PERF_DLFILTER_FLAG_INTERRUPT = 0x40,
    PERF_DLFILTER_FLAG_TX_ABORT = 0x80,
    PERF_DLFILTER_FLAG_TRACE_BEGIN = 0x100,
    PERF_DLFILTER_FLAG_TRACE_END = 0x200,
    PERF_DLFILTER_FLAG_IN_TX = 0x400,
    PERF_DLFILTER_FLAG_VMENTRY = 0x800,
    PERF_DLFILTER_FLAG_VMEXIT = 0x1000,
};

/* Fields are those of man 2 perf_event_open. An absent pid, tid, cpu, time or id is -1. */
struct perf_dlfilter_sample {
    __u32 size;
    __u16 ins_lat, p_stage_cyc;
    __u64 ip;
    __s32 pid, tid;
    __u64 time, addr, id, stream_id, period, weight, transaction;
    __u64 insn_cnt, cyc_cnt; /* from a hardware trace: since the last sample that had them */
    __s32 cpu;
    __u32 flags;
    __u64 data_src, phys_addr, data_page_size, code_page_size, cgroup;
    __u8 cpumode;
    __u8 addr_correlates_sym; /* whether resolve_addr has anything to say */
    __u16 misc;
    __u32 raw_size;
    const void *raw_data;
    __u64 brstack_nr;
    const struct perf_branch_entry *brstack;
    __u64 raw_callchain_nr;
    const __u64 *raw_callchain; /* as recorded, with the PERF_CONTEXT_ markers */
    const char *event;
    __s32 machine_pid, vcpu;
};

/* Where an address is. `sym` and `dso` are NULL when unknown. */
struct perf_dlfilter_al {
    __u32 size;
    __u32 symoff;
    const char *sym;
    __u64 addr, sym_start, sym_end; /* offsets in the object; addresses in the kernel */
    const char *dso;
    __u8 sym_binding; /* an STB_ value */
    __u8 is_64_bit, is_kernel_ip;
    __u32 buildid_size;
    __u8 *buildid;
    __u8 filtered;    /* from resolve_ip only: --comms, --dsos or the like rejects the sample */
    const char *comm; /* from resolve_ip only */
    void *priv;       /* the loader's */
};

/* Results last until the entry point returns. In start and stop, only `args` works. */
struct perf_dlfilter_fns {
    const struct perf_dlfilter_al *(*resolve_ip)(void *ctx);
    const struct perf_dlfilter_al *(*resolve_addr)(void *ctx);
    char **(*args)(void *ctx, int *dlargc);
    /* Set al->size first. Gives 0 or -1. */
    __s32 (*resolve_address)(void *ctx, __u64 address, struct perf_dlfilter_al *al);
    const __u8 *(*insn)(void *ctx, __u32 *length);
    const char *(*srcline)(void *ctx, __u32 *line_number);
    struct perf_event_attr *(*attr)(void *ctx);
    /* Gives how many bytes it copied, or -1. */
    __s32 (*object_code)(void *ctx, __u64 ip, void *buf, __u32 len);
    /* Follows resolve_address. It is NULL before perf 6.6. */
    void (*al_cleanup)(void *ctx, struct perf_dlfilter_al *al);
    void *(*reserved[119])(void *);
};

/* Each gives 0, or a negative number to end the run. What start puts in *data goes to the rest. */
int start(void **data, void *ctx);
int stop(void *data, void *ctx);

/* These may also give 1, to drop the sample. The early one comes before the command's own options
 * have dropped any. */
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx);
int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx);

/* One line for --list-dlfilters, and more for -v. */
const char *filter_description(const char **long_description);

#ifdef __cplusplus
}
#endif

#if __SIZEOF_POINTER__ == 8
/* An array of negative size fails in every dialect of C and C++. */
#define PERF_DLFILTER_AT(type, member, offset)                                                     \
    typedef char perf_dlfilter_##type##_has_##member                                               \
        [__builtin_offsetof(struct perf_dlfilter_##type, member) == (offset) ? 1 : -1]
PERF_DLFILTER_AT(sample, ip, 8);
PERF_DLFILTER_AT(sample, time, 24);
PERF_DLFILTER_AT(sample, insn_cnt, 80);
PERF_DLFILTER_AT(sample, cpu, 96);
PERF_DLFILTER_AT(sample, data_src, 104);
PERF_DLFILTER_AT(sample, cpumode, 144);
PERF_DLFILTER_AT(sample, raw_data, 152);
PERF_DLFILTER_AT(sample, event, 192);
PERF_DLFILTER_AT(sample, vcpu, 204);
PERF_DLFILTER_AT(al, sym, 8);
PERF_DLFILTER_AT(al, dso, 40);
PERF_DLFILTER_AT(al, buildid_size, 52);
PERF_DLFILTER_AT(al, filtered, 64);
PERF_DLFILTER_AT(al, priv, 80);
PERF_DLFILTER_AT(fns, object_code, 56);
PERF_DLFILTER_AT(fns, reserved, 72);
#undef PERF_DLFILTER_AT
#endif

#endif
