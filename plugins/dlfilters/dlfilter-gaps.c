/* Keeps the samples that follow a silence in their thread, and says how long that was. */
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <stdlib.h>

#define TID_LIMIT (1 << 22) /* the kernel's; pages of the table that are not used cost nothing */
#define NS_PER_MS 1e6

struct perf_dlfilter_fns perf_dlfilter_fns;

struct gaps {
    double shortest_ms;
    __u64 last_time[TID_LIMIT];
};

int start(void **data, void *ctx)
{
    int count;
    char **arguments = perf_dlfilter_fns.args(ctx, &count), *end = "";
    double shortest_ms = count ? strtod(arguments[0], &end) : 10;
    if (count > 1 || *end) {
        (void)fputs("dlfilter-gaps: --dlarg is one number of milliseconds\n", stderr);
        return -1;
    }
    struct gaps *gaps = *data = calloc(1, sizeof(*gaps));
    if (!gaps)
        return -1;
    gaps->shortest_ms = shortest_ms;
    return 0;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    (void)ctx;
    struct gaps *gaps = data;
    if (sample->tid <= 0 || sample->tid >= TID_LIMIT)
        return 1;
    __u64 before = gaps->last_time[sample->tid];
    gaps->last_time[sample->tid] = sample->time;
    double gap_ms = (double)(sample->time - before) / NS_PER_MS;
    if (!before || sample->time < before || gap_ms < gaps->shortest_ms)
        return 1;
    printf("%10.3f ms ", gap_ms);
    return 0;
}

int stop(void *data, void *ctx)
{
    (void)ctx;
    free(data);
    return 0;
}

const char *filter_description(const char **long_description)
{
    *long_description = "Shows where threads came back after being blocked or preempted.\n"
                        "--dlarg is the shortest gap to show, in ms; the default is 10.";
    return "Keep samples that follow a gap in their thread";
}
