/* The consumer that fills a profile. Each worker counts its own stacks; only sites are shared. */
#include "profile/branch_counts.h"
#include "profile/branch_history.h"
#include "profile/function_cache.h"
#include "profile/stack_counts.h"
#include "session/trace_text.h"
#include "stack/trail.h"

struct collector {
    struct profile *profile;
    struct interner contexts, traces;
    struct stack_counts counts;
    struct branch_counts branches;
    struct block_table blocks;
    struct code_hits code;
    VEC(struct tally) totals;
    struct context last_context;
    u32 last_context_id;
    u32_vec chain;
    struct trails trails;
    struct site_lists sites;
    struct function_cache *functions; /* NULL unless it suits */
    struct text scratch;
    struct trace_printer trace;
};

static inline struct span sites_at(struct worker *worker, const struct stack_run *run, size_t index,
                                   enum frame_lookup lookup)
{
    struct collector *collector = worker->state;
    enum level level = run->source == SOURCE_KERNEL    ? LEVEL_KERNEL
                       : run->source == SOURCE_FOREIGN ? LEVEL_HYPERVISOR
                                                       : LEVEL_USER;
    struct location *location =
        resolver_locate(&worker->resolver, run->space, run->ips[index], site_use(level, lookup));
    const struct site_list *list = site_list_at(&collector->sites, worker, location, level, lookup);
    return (struct span){(const u8 *)list->sites, list->count * sizeof(u32)};
}

static inline void append_sites(u32_vec *chain, struct span sites)
{
    vec_reserve(chain, sites.size / sizeof(u32));
    if (sites.size)
        memcpy(chain->items + chain->count, sites.data, sites.size);
    chain->count += sites.size / sizeof(u32);
}

static void add_chain(struct worker *worker, const struct observation *observation)
{
    struct collector *collector = worker->state;
    const struct profile_options *options = &collector->profile->options;
    const struct stack *stack = worker_stack(worker, observation, options->max_stack);
    for (const struct stack_run *run = stack->runs; run < stack->runs + stack->run_count; run++) {
        enum frame_lookup lookup = stack_run_lookup(run, options->inlining, false);
        struct trail *trail = trail_of(&collector->trails, observation->sample.origin.tid, run);
        size_t outermost = trail_rewind(trail, run, run->source * LOOKUP_COUNT + lookup);
        for (size_t i = outermost; i; i--)
            resolver_expect(&worker->resolver, run->ips[i]);
        append_sites(&collector->chain,
                     sites_at(worker, run, 0, stack_run_lookup(run, options->inlining, true)));
        for (size_t i = outermost; i; i--)
            trail_push(trail, run->ips[i], sites_at(worker, run, i, lookup));
        append_sites(&collector->chain, trail_bytes(trail));
    }
}

static ALWAYS_INLINE u32 context_of(struct worker *worker, const struct observation *observation)
{
    struct collector *collector = worker->state;
    const struct profile_options *options = &collector->profile->options;
    const struct sample *sample = &observation->sample;
    unsigned details = options->details;
    struct context context = {
        .event = sample->event,
        .name = details & DETAIL_COMM ? observation->snapshot.name : NULL,
        .thread = details & DETAIL_THREAD ? observation->snapshot.thread : NULL,
        .cpu = details & DETAIL_CPU ? sample->origin.cpu : 0,
        .cgroup = details & DETAIL_CGROUP ? sample->cgroup : 0,
        .is_cut = details & DETAIL_CUT && collector->chain.count && worker->stack_is_cut,
    };
    if (details & DETAIL_TIME)
        context.time = sample->origin.time - sample->origin.time % options->time_quantum;
    if (details & DETAIL_TRACE) {
        collector->scratch.size = 0;
        trace_printer_print(&collector->trace, worker, observation, options->raw_trace,
                            &collector->scratch);
        context.trace =
            interner_string(&collector->traces, sample->event->attr.type == PERF_TYPE_TRACEPOINT
                                                    ? text_string(&collector->scratch)
                                                    : "N/A");
    }
    const struct context *last = &collector->last_context;
    if (context.event != last->event || context.name != last->name ||
        context.thread != last->thread || context.cpu != last->cpu || context.time != last->time ||
        context.cgroup != last->cgroup || context.trace != last->trace ||
        context.is_cut != last->is_cut) {
        collector->last_context = context;
        collector->last_context_id = interner_add(&collector->contexts, last, sizeof(*last));
    }
    return collector->last_context_id;
}

static void collect_branches(struct worker *worker, const struct observation *observation,
                             struct frame *frame, bool is_shown)
{
    struct collector *collector = worker->state;
    const struct profile_options *options = &collector->profile->options;
    u64 count = observation->sample.branch_count;
    if (is_shown &&
        (!options->filter->selects_code ||
         filter_accepts_frame(options->filter, frame, frame_symbol(frame), observation->sample.ip)))
        count = branch_counts_add(&collector->branches, &collector->sites, worker, observation,
                                  context_of(worker, observation));
    tally_add(&collector->totals.items[observation->sample.event->index],
              (struct tally){count, count});
}

/* The frame is NULL for an address that was not resolved, which happens only if none is needed. */
struct sampled_place {
    u32 site, object_number;
    struct frame *frame;
};

static inline struct sampled_place locate(struct worker *worker,
                                          const struct observation *observation)
{
    static const enum level level_of_cpumode[] = {
        LEVEL_HYPERVISOR,   LEVEL_KERNEL,     LEVEL_USER,       LEVEL_HYPERVISOR,
        LEVEL_GUEST_KERNEL, LEVEL_GUEST_USER, LEVEL_HYPERVISOR, LEVEL_HYPERVISOR};
    struct collector *collector = worker->state;
    const struct profile_options *options = &collector->profile->options;
    const struct sample *sample = &observation->sample;
    enum level level = level_of_cpumode[sample->cpumode];
    if (collector->functions) {
        const struct function_stretch *known = function_cache_find(
            collector->functions, observation_space(observation), sample->ip, level);
        if (LIKELY(known))
            return (struct sampled_place){known->site, known->object_number};
    }
    enum frame_lookup lookup = options->details & DETAIL_CHAIN
                                   ? stack_first_lookup(sample, options->inlining)
                                   : LOOKUP_PLAIN;
    struct location *location = worker_locate_sample(worker, observation, site_use(level, lookup));
    u32 site = site_list_at(&collector->sites, worker, location, level, lookup)->self;
    if (collector->functions) {
        worker->rarely_locates = true;
        function_cache_learn(collector->functions, location, level, site);
    }
    return (struct sampled_place){site, location->object_number, location->frame};
}

static void collect_sample(struct worker *worker, const struct observation *observation)
{
    struct collector *collector = worker->state;
    const struct profile_options *options = &collector->profile->options;
    const struct sample *sample = &observation->sample;
    if (options->filter->selects_moments &&
        !filter_accepts_moment(options->filter, &sample->origin))
        return;
    struct sampled_place place = locate(worker, observation);
    u32 self = place.site;
    if (self == NO_SITE)
        return;
    struct frame *frame = place.frame;
    bool is_shown =
        !options->filter->selects_threads || filter_accepts_thread(options->filter, observation);
    if (is_shown)
        worker_count_object(worker, place.object_number);
    if (UNLIKELY(options->details & DETAIL_BLOCKS) && is_shown)
        block_table_count(&collector->blocks, worker, observation);
    if (UNLIKELY(options->details & DETAIL_CODE) && is_shown)
        code_hits_count(&collector->code, frame, observation);
    vec_extend(&collector->totals, (size_t)sample->event->index + 1);
    if (UNLIKELY(options->details & DETAIL_BRANCH))
        return collect_branches(worker, observation, frame, is_shown);
    tally_add(&collector->totals.items[sample->event->index], (struct tally){sample->period, 1});
    if (!is_shown)
        return;

    if (UNLIKELY(options->details & DETAIL_HISTORY))
        branch_history_add(&collector->chain, &collector->sites, worker, observation);
    if (options->details & DETAIL_CHAIN && (sample->chain || sample_has_stack_dump(sample)))
        add_chain(worker, observation);
    u32 context = context_of(worker, observation);
    if (collector->chain.count)
        stack_counts_add(&collector->counts, context, self, &collector->chain, sample->period);
    else
        stack_counts_add_lone(&collector->counts, context, self, sample->period);
    /* As the worker's text, which is what the session puts in order. */
    if (UNLIKELY(options->details & DETAIL_MOMENTS))
        text_bytes(worker->out,
                   &(struct moment){sample->origin.time, stack_counts_settle(&collector->counts),
                                    worker->index},
                   sizeof(struct moment));
}

static struct error *keep_moments(void *context, struct span moments)
{
    struct profile *profile = context;
    vec_reserve(&profile->moments, moments.size / sizeof(struct moment));
    memcpy(profile->moments.items + profile->moments.count, moments.data, moments.size);
    profile->moments.count += moments.size / sizeof(struct moment);
    return NULL;
}

static void *start_collector(void *profile)
{
    struct collector *collector = alloc_one(struct collector);
    collector->profile = profile;
    site_lists_init(&collector->sites, profile);
    if (function_cache_suits(&collector->profile->options))
        collector->functions = alloc_table(sizeof(*collector->functions));
    return collector;
}

static void keep_storage(struct profile *profile, struct interner *interner)
{
    vec_push(&profile->storage, interner->arena);
    interner->arena = (struct arena){0};
    interner_free(interner);
}

static void merge_collector(void *context, void *state)
{
    struct profile *profile = context;
    struct collector *collector = state;
    u32 first_context = (u32)profile->contexts.count;
    vec_each (key, &collector->contexts.keys)
        vec_push(&profile->contexts, *(const struct context *)key->data);
    stack_counts_finish(&collector->counts, profile, first_context);
    branch_counts_finish(&collector->branches, profile, first_context);
    block_table_merge(&profile->blocks, &collector->blocks);
    code_hits_merge(&profile->code, &collector->code);
    vec_extend(&profile->totals, collector->totals.count);
    for (size_t i = 0; i < collector->totals.count; i++)
        tally_add(&profile->totals.items[i], collector->totals.items[i]);

    keep_storage(profile, &collector->traces);
    interner_free(&collector->contexts);
    trails_free(&collector->trails);
    vec_free(&collector->totals);
    vec_free(&collector->chain);
    site_lists_free(&collector->sites);
    free(collector->functions);
    text_free(&collector->scratch);
    trace_printer_free(&collector->trace);
    free(collector);
}

struct consumer profile_consumer(struct profile *profile)
{
    return (struct consumer){.context = profile,
                             .worker_start = start_collector,
                             .worker_end = merge_collector,
                             .sample = collect_sample,
                             .emit =
                                 profile->options.details & DETAIL_MOMENTS ? keep_moments : NULL};
}
