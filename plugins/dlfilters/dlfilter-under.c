/* Keeps the samples that were taken in or under certain functions. */
#include <fnmatch.h>
#include <perf/perf_dlfilter.h>
#include <stdbool.h>
#include <stdio.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

static bool is_wanted(void *ctx, __u64 address)
{
    struct perf_dlfilter_al place = {.size = sizeof(place)};
    if (address >= PERF_CONTEXT_MAX || perf_dlfilter_fns.resolve_address(ctx, address, &place))
        return false;
    int count;
    char **globs = perf_dlfilter_fns.args(ctx, &count);
    bool matches = false;
    for (int i = 0; i < count && place.sym && !matches; i++)
        matches = fnmatch(globs[i], place.sym, 0) == 0;
    if (perf_dlfilter_fns.al_cleanup)
        perf_dlfilter_fns.al_cleanup(ctx, &place);
    return matches;
}

int start(void **data, void *ctx)
{
    (void)data;
    int count;
    perf_dlfilter_fns.args(ctx, &count);
    if (!count)
        (void)fputs("dlfilter-under: name a function with --dlarg\n", stderr);
    return count ? 0 : -1;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    (void)data;
    bool keeps = is_wanted(ctx, sample->ip);
    for (__u64 i = 0; i < sample->raw_callchain_nr && !keeps; i++)
        keeps = is_wanted(ctx, sample->raw_callchain[i]);
    return !keeps;
}

const char *filter_description(const char **long_description)
{
    *long_description = "Each --dlarg is a function, and may have * and ? in it.\n"
                        "Callers count if recorded with --call-graph fp or unwind.";
    return "Keep samples in or under the named functions";
}
