/*
 * Checks every field and callback against the recording that "sear test dlfilter" makes. Its
 * arguments are the addresses of foo and bar, and which entry point is to look things up: "late",
 * "early", or "drop" for an early one that also drops the sample.
 */
#include <elf.h>
#include <perf/perf_dlfilter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

struct expectation {
    __u64 foo, bar;
    bool looks_early, drops_early;
    int early_calls, late_calls, failures;
};

static bool check(struct expectation *expected, bool holds, const char *condition)
{
    if (!holds)
        (void)fprintf(stderr, "dlfilter-self-test: not true: %s\n", condition);
    expected->failures += !holds;
    return holds;
}

#define CHECK(condition) check(expected, condition, #condition)

static bool is_named(const char *name, const char *wanted)
{
    return name && strcmp(name, wanted) == 0;
}

static void check_sample(struct expectation *expected, const struct perf_dlfilter_sample *sample)
{
    CHECK(sample->size >= offsetof(struct perf_dlfilter_sample, machine_pid));
    CHECK(sample->ip == expected->foo && sample->addr == expected->bar);
    CHECK(sample->pid == 12345 && sample->tid == 12346 && sample->cpu == 31);
    CHECK(sample->time == 1234567890 && sample->period == 543212345);
    CHECK(sample->id == 99 && sample->stream_id == 101);
    CHECK(sample->cpumode == PERF_RECORD_MISC_USER && sample->misc == PERF_RECORD_MISC_USER);
    CHECK(sample->addr_correlates_sym);
    CHECK(!sample->weight && !sample->ins_lat && !sample->p_stage_cyc && !sample->transaction);
    CHECK(!sample->insn_cnt && !sample->cyc_cnt && !sample->flags);
    CHECK(!sample->phys_addr && !sample->data_page_size && !sample->code_page_size);
    CHECK(!sample->cgroup && sample->data_src & PERF_MEM_OP_NA);
    CHECK(!sample->raw_size && !sample->raw_data);
    CHECK(!sample->brstack_nr && !sample->brstack);
    CHECK(!sample->raw_callchain_nr && !sample->raw_callchain);
    CHECK(strncmp(sample->event, "branches:", strlen("branches:")) == 0);
    CHECK(sample->size < sizeof(*sample) || (!sample->machine_pid && sample->vcpu == -1));
}

static void check_function(struct expectation *expected, const struct perf_dlfilter_al *place,
                           const char *name)
{
    if (!CHECK(place != NULL))
        return;
    CHECK(is_named(place->sym, name) && place->sym_binding == STB_GLOBAL);
    CHECK(!place->symoff && place->addr == place->sym_start && place->sym_end > place->addr);
    CHECK(place->dso && is_named(strrchr(place->dso, '/'), "/prog"));
    CHECK(!place->is_kernel_ip && place->is_64_bit == (sizeof(long) == 8));
    CHECK(place->buildid && place->buildid_size);
}

static void check_places(struct expectation *expected, void *ctx)
{
    const struct perf_dlfilter_al *sampled = perf_dlfilter_fns.resolve_ip(ctx);
    check_function(expected, sampled, "foo");
    CHECK(sampled && is_named(sampled->comm, "test-prog") && !sampled->filtered);
    check_function(expected, perf_dlfilter_fns.resolve_addr(ctx), "bar");

    struct perf_dlfilter_al place = {.size = sizeof(place)};
    CHECK(perf_dlfilter_fns.resolve_address(ctx, expected->bar, &place) == 0);
    check_function(expected, &place, "bar");
    if (perf_dlfilter_fns.al_cleanup)
        perf_dlfilter_fns.al_cleanup(ctx, &place);

    /* A filter built for the first ABI has no room for `priv`. */
    struct perf_dlfilter_al old = {.size = offsetof(struct perf_dlfilter_al, priv), .priv = ctx};
    CHECK(perf_dlfilter_fns.resolve_address(ctx, expected->foo + 1, &old) == 0);
    CHECK(old.symoff == 1 && old.size < sizeof(old) && old.priv == ctx);
}

static void check_code(struct expectation *expected, void *ctx)
{
    __u8 code[15];
    __u32 length, line;
    CHECK(perf_dlfilter_fns.object_code(ctx, expected->foo, code, sizeof(code)) == sizeof(code));
    const __u8 *instruction = perf_dlfilter_fns.insn(ctx, &length);
    CHECK(instruction && length && length <= sizeof(code) && !memcmp(instruction, code, length));
    const char *file = perf_dlfilter_fns.srcline(ctx, &line);
    CHECK(file && is_named(strrchr(file, '/'), "/prog.c") && line == 2);
    const struct perf_event_attr *attr = perf_dlfilter_fns.attr(ctx);
    CHECK(attr && attr->type == PERF_TYPE_HARDWARE &&
          attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

int start(void **data, void *ctx)
{
    int count;
    char **arguments = perf_dlfilter_fns.args(ctx, &count);
    struct expectation *expected = count == 3 ? calloc(1, sizeof(*expected)) : NULL;
    if (!expected) {
        (void)fputs("dlfilter-self-test: this filter is for 'sear test dlfilter'\n", stderr);
        return -1;
    }
    *data = expected;
    expected->foo = strtoull(arguments[0], NULL, 0);
    expected->bar = strtoull(arguments[1], NULL, 0);
    expected->looks_early = !is_named(arguments[2], "late");
    expected->drops_early = is_named(arguments[2], "drop");
    CHECK(!perf_dlfilter_fns.resolve_ip(ctx) && !perf_dlfilter_fns.attr(ctx));
    return -expected->failures;
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    struct expectation *expected = data;
    expected->early_calls++;
    check_sample(expected, sample);
    if (expected->looks_early) {
        check_places(expected, ctx);
        check_code(expected, ctx);
    }
    return expected->failures ? -1 : expected->drops_early;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    struct expectation *expected = data;
    CHECK(expected->early_calls == 1);
    expected->late_calls++;
    check_sample(expected, sample);
    check_places(expected, ctx);
    check_code(expected, ctx);
    return expected->failures ? -1 : 1;
}

int stop(void *data, void *ctx)
{
    struct expectation *expected = data;
    if (!expected)
        return 0;
    CHECK(expected->early_calls == 1 && expected->late_calls == !expected->drops_early);
    CHECK(!perf_dlfilter_fns.resolve_ip(ctx));
    int failures = expected->failures;
    if (!failures)
        puts("every check passed");
    free(expected);
    return -failures;
}

const char *filter_description(const char **long_description)
{
    *long_description = "'sear test dlfilter' runs it on a recording of its own.";
    return "Check the filter interface";
}
