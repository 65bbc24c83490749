/* A dlfilter that prints all that it is told. -DRESULT=N is what it returns; -DTABLE=const etc. */
#include <perf/perf_dlfilter.h>
#include <stdio.h>

#ifndef RESULT
#define RESULT 0
#endif
#ifndef TABLE
#define TABLE
#endif

TABLE struct perf_dlfilter_fns perf_dlfilter_fns = {0};

static void print_place(const char *label, const struct perf_dlfilter_al *at)
{
    if (at && at->sym && !at->is_kernel_ip)
        printf("%s %s+%x %llx %llx-%llx %s %d %d %u %s\n", label, at->sym, at->symoff, at->addr,
               at->sym_start, at->sym_end, at->dso, at->sym_binding, at->is_64_bit,
               at->buildid_size, at->comm ? at->comm : "-");
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *s, void *ctx)
{
    printf("early %llx %d/%d %llu %llx %lld %lld %llu %d %x %llx %d %d %x %u %llu %llu %s\n", s->ip,
           s->pid, s->tid, s->time, s->addr, s->id, s->stream_id, s->period, s->cpu, s->flags,
           s->data_src & PERF_MEM_OP_NA, s->cpumode, s->addr_correlates_sym, s->misc, s->raw_size,
           s->brstack_nr, s->raw_callchain_nr, s->event);
    if (s->brstack_nr)
        printf("branch %llx %llx\n", s->brstack->from, s->brstack->to);
    return 0;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    puts("late");
    print_place("ip", perf_dlfilter_fns.resolve_ip(ctx));
    print_place("addr", perf_dlfilter_fns.resolve_addr(ctx));
    return RESULT;
}

int stop(void *data, void *ctx)
{
    puts("stop");
    return 0;
}
