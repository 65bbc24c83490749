#include "perfdata/event_name.h"

#include <linux/hw_breakpoint.h>
#include <strings.h>

#define HARDWARE(id, name, alias)                                                                  \
    {                                                                                              \
        PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, name, alias, "PERF_COUNT_HW_" #id                  \
    }
#define SOFTWARE(id, name, alias)                                                                  \
    {                                                                                              \
        PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, name, alias, "PERF_COUNT_SW_" #id                  \
    }

const struct generic_event generic_events[] = {
    HARDWARE(CPU_CYCLES, "cycles", "cpu-cycles"),
    HARDWARE(INSTRUCTIONS, "instructions", NULL),
    HARDWARE(CACHE_REFERENCES, "cache-references", NULL),
    HARDWARE(CACHE_MISSES, "cache-misses", NULL),
    HARDWARE(BRANCH_INSTRUCTIONS, "branches", "branch-instructions"),
    HARDWARE(BRANCH_MISSES, "branch-misses", NULL),
    HARDWARE(BUS_CYCLES, "bus-cycles", NULL),
    HARDWARE(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend"),
    HARDWARE(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend"),
    HARDWARE(REF_CPU_CYCLES, "ref-cycles", NULL),
    SOFTWARE(CPU_CLOCK, "cpu-clock", NULL),
    SOFTWARE(TASK_CLOCK, "task-clock", NULL),
    SOFTWARE(PAGE_FAULTS, "page-faults", "faults"),
    SOFTWARE(CONTEXT_SWITCHES, "context-switches", "cs"),
    SOFTWARE(CPU_MIGRATIONS, "cpu-migrations", "migrations"),
    SOFTWARE(PAGE_FAULTS_MIN, "minor-faults", NULL),
    SOFTWARE(PAGE_FAULTS_MAJ, "major-faults", NULL),
    SOFTWARE(ALIGNMENT_FAULTS, "alignment-faults", NULL),
    SOFTWARE(EMULATION_FAULTS, "emulation-faults", NULL),
    SOFTWARE(DUMMY, "dummy", NULL),
    SOFTWARE(BPF_OUTPUT, "bpf-output", NULL),
    SOFTWARE(CGROUP_SWITCHES, "cgroup-switches", NULL),
    {0},
};

/* Each row is one value of a config byte; its first spelling is the one that is printed. */
#define MAX_SPELLINGS 6
typedef const char *const spellings[MAX_SPELLINGS];

static spellings caches[] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "branches", "bpu", "btb", "bpc"},
    {"node"},
};
static spellings operations[] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static spellings results[] = {{"refs", "Reference", "ops", "access"}, {"misses", "miss"}};

const struct generic_event *generic_event_find(u32 type, u64 config)
{
    /* On a hybrid CPU the upper half of a hardware config selects the PMU. */
    if (type == PERF_TYPE_HARDWARE)
        config &= PERF_HW_EVENT_MASK;
    for (const struct generic_event *event = generic_events; event->name; event++)
        if (event->type == type && event->config == config)
            return event;
    return NULL;
}

static bool cache_has_operation(u64 cache, u64 operation)
{
    if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
        return operation == PERF_COUNT_HW_CACHE_OP_READ;
    return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

bool cache_event_name(struct text *name, u64 config)
{
    u8 cache = (u8)config, operation = (u8)(config >> 8), result = (u8)(config >> 16);
    if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(operations) ||
        result >= COUNT_OF(results) || !cache_has_operation(cache, operation))
        return false;
    text_format(name, "%s-%s%s", caches[cache][0], operations[operation][result ? 0 : 1],
                result ? "-misses" : "");
    return true;
}

/* Takes a spelling and the dash after it from the front of `name`. Returns its row, or -1. */
static int take_spelling(const char **name, spellings *rows, size_t row_count)
{
    for (size_t row = 0; row < row_count; row++) {
        for (const char *const *spelling = rows[row]; *spelling; spelling++) {
            size_t length = strlen(*spelling);
            if (strncasecmp(*name, *spelling, length) != 0)
                continue;
            const char *rest = *name + length;
            if (!*rest || (rest[0] == '-' && rest[1])) {
                *name = *rest ? rest + 1 : rest;
                return (int)row;
            }
        }
    }
    return -1;
}

bool cache_event_parse(const char *name, u64 *config)
{
    int cache = take_spelling(&name, caches, COUNT_OF(caches));
    int operation = take_spelling(&name, operations, COUNT_OF(operations));
    int result = take_spelling(&name, results, COUNT_OF(results));
    if (operation < 0)
        operation = take_spelling(&name, operations, COUNT_OF(operations));
    if (cache < 0 || *name || !cache_has_operation((u64)cache, (u64)MAX(operation, 0)))
        return false;
    *config = (u64)cache | (u64)MAX(operation, 0) << 8 | (u64)MAX(result, 0) << 16;
    return true;
}

static void add_modifiers(struct text *name, const struct perf_event_attr *attr)
{
    bool restricted = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
    size_t before = name->size;
    text_char(name, ':');
    if (restricted)
        text_format(name, "%s%s%s", attr->exclude_kernel ? "" : "k", attr->exclude_user ? "" : "u",
                    attr->exclude_hv ? "" : "h");
    text_repeat(name, 'p', attr->precise_ip);
    /* perf shows H and G only when they differ from what the other modifiers imply. */
    if (attr->exclude_host || attr->exclude_guest == (restricted || attr->precise_ip))
        text_format(name, "%s%s", attr->exclude_host ? "" : "H", attr->exclude_guest ? "" : "G");
    if (name->size == before + 1)
        name->size = before;
}

void event_name_from_attr(struct text *name, const struct perf_event_attr *attr)
{
    const struct generic_event *generic = generic_event_find(attr->type, attr->config);
    switch (attr->type) {
    case PERF_TYPE_HARDWARE:
        text_add(name, generic ? generic->name : "unknown-hardware");
        break;
    case PERF_TYPE_SOFTWARE:
        text_add(name, generic ? generic->name : "unknown-software");
        break;
    case PERF_TYPE_HW_CACHE:
        if (!cache_event_name(name, attr->config))
            text_add(name, "invalid-cache");
        break;
    case PERF_TYPE_RAW:
        text_format(name, "raw 0x%llx", attr->config);
        break;
    case PERF_TYPE_BREAKPOINT:
        text_format(
            name, "mem:0x%llx:%s%s%s", attr->bp_addr, attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
            attr->bp_type & HW_BREAKPOINT_W ? "w" : "", attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
        break;
    case PERF_TYPE_TRACEPOINT:
        text_add(name, "unknown tracepoint");
        return;
    default:
        text_format(name, "unknown attr type: %u", attr->type);
        return;
    }
    add_modifiers(name, attr);
}
