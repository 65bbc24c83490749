#include "ui/count_figures.h"

#include <math.h>

#define HARDWARE(name) ((u64)PERF_TYPE_HARDWARE << 32 | PERF_COUNT_HW_##name)
#define ACCESSES(cache) ((u64)PERF_TYPE_HW_CACHE << 32 | PERF_COUNT_HW_CACHE_##cache)
#define MISSES(cache) (ACCESSES(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)
#define CLOCK UINT64_MAX

static const struct share {
    u64 part, whole;
    const char *label;
    double red, magenta, yellow;
} shares[] = {
    {HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle", 50, 30, 10},
    {HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle", 75, 50, 20},
    {HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches", 20, 10, 5},
    {HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs", 20, 10, 5},
    {MISSES(L1D), ACCESSES(L1D), "of all L1-dcache accesses", 20, 10, 5},
    {MISSES(L1I), ACCESSES(L1I), "of all L1-icache accesses", 20, 10, 5},
    {MISSES(LL), ACCESSES(LL), "of all LL-cache accesses", 20, 10, 5},
    {MISSES(DTLB), ACCESSES(DTLB), "of all dTLB cache accesses", 20, 10, 5},
    {MISSES(ITLB), ACCESSES(ITLB), "of all iTLB cache accesses", 20, 10, 5},
};

/* On a hybrid CPU, the upper half of a config is the PMU. */
static u64 kind_of(const struct tally_event *event)
{
    return tally_event_is_clock(event) ? CLOCK : (u64)event->type << 32 | (u32)event->config;
}

/* The count of another event that was taken under the same conditions, or 0. */
static double partner(const struct tally *tally, u32 index, u32 place, u64 kind)
{
    const struct tally_event *event = &tally->events.items[index];
    for (u32 i = 0; i < tally->events.count; i++) {
        const struct tally_event *other = &tally->events.items[i];
        if (kind_of(other) == kind && i != index && other->head == i &&
            (!event->in_group || other->leader == event->leader) &&
            (event->tool || other->exclusions == event->exclusions) &&
            table_same_pmu(other->cgroup, event->cgroup) &&
            (kind == CLOCK ||
             (other->config >> 32 == event->config >> 32 &&
              (!other->pmu || !event->pmu || string_equals(other->pmu, event->pmu)))))
            return tally_line(tally, i, place).value;
    }
    return 0;
}

static struct figure *add_quotient(figure_list *figures, const char *label, double part,
                                   double whole, int decimals)
{
    vec_push(figures, {alloc_string(label), whole ? part / whole : 0, decimals + 5, decimals,
                       decimals == 2 ? " " : "", .is_blank = !whole});
    return vec_last(figures);
}

static void add_rate(figure_list *figures, double count, double nanoseconds)
{
    static const char *const labels[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    double rate = count * NS_PER_SECOND / nanoseconds;
    size_t step = 0;
    for (; step + 1 < COUNT_OF(labels) && rate > 1000; step++)
        rate /= 1000;
    add_quotient(figures, labels[step], rate, 1, 3)->is_rate = true;
}

void figures_add_ratios(figure_list *figures, const struct tally *tally, u32 event, u32 place)
{
    const struct tally_event *counted = &tally->events.items[event];
    u64 kind = kind_of(counted);
    double value = tally_line(tally, event, place).value;
    for (const struct share *share = shares; share < shares + COUNT_OF(shares); share++) {
        if (kind != share->part)
            continue;
        struct figure *figure =
            add_quotient(figures, share->label, 100 * value,
                         value ? partner(tally, event, place, share->whole) : 0, 2);
        figure->suffix = "%";
        figure->color = figure->value > share->red       ? COLOR_RED
                        : figure->value > share->magenta ? COLOR_MAGENTA
                        : figure->value > share->yellow  ? COLOR_YELLOW
                                                         : NULL;
        return;
    }
    if (kind == CLOCK) {
        add_quotient(figures, "CPUs utilized", value, (double)tally->elapsed, 3)->is_rate = true;
    } else if (kind == HARDWARE(INSTRUCTIONS)) {
        add_quotient(figures, "insn per cycle", value,
                     partner(tally, event, place, HARDWARE(CPU_CYCLES)), 2);
        double stalled = fmax(partner(tally, event, place, HARDWARE(STALLED_CYCLES_FRONTEND)),
                              partner(tally, event, place, HARDWARE(STALLED_CYCLES_BACKEND)));
        if (stalled && value)
            add_quotient(figures, "stalled cycles per insn", stalled, value, 2);
    } else {
        double time = partner(tally, event, place, CLOCK);
        if (kind == HARDWARE(CPU_CYCLES))
            add_quotient(figures, "GHz", value, value ? time : 0, 3);
        else if (time)
            add_rate(figures, value * counted->scale, time);
    }
}

void figures_add_metric(figure_list *figures, const struct tally *tally,
                        const struct metric *metric, u32 place)
{
    struct metric_result result = tally_evaluate(tally, metric, place);
    const char *name = metric->definition->name;
    vec_push(figures,
             {metric->unit ? alloc_format("%s  %s", metric->unit, name) : alloc_string(name),
              result.value, 8, metric->unit ? 1 : 2, "",
              result.verdict == VERDICT_HIGH ? COLOR_RED
              : result.verdict               ? COLOR_GREEN
                                             : NULL,
              .metric = metric});
}

void figures_free(figure_list *figures)
{
    vec_each (figure, figures)
        free(figure->label);
    vec_free(figures);
}
