/* The consumer that fills a profile. Each worker counts its own stacks; only sites are shared. */
#include "profile/profile.h"
#include "session/trace_text.h"

enum { KEY_CONTEXT, KEY_SELF, KEY_CHAIN }; /* the words that identify a stack */
enum { STYLE_SELF = LOOKUP_COUNT, STYLE_COUNT };

#define LEVELS ".kHgu"

struct collector {
    struct profile *profile;
    struct interner contexts, traces, stacks;
    VEC(struct tally) tallies; /* by stack */
    VEC(struct tally) totals;
    struct context last_context;
    u32 last_context_id;
    u32_vec key;
    u32_vec site_lists; /* a memo is an index here: a count, then that many sites */
    struct map site_lists_by_hash;
    struct text scratch;
    struct trace_printer trace;
};

static const char *share_string(struct profile *profile, const char *string)
{
    pthread_mutex_lock(&profile->lock);
    string = interner_string(&profile->strings, string);
    pthread_mutex_unlock(&profile->lock);
    return string;
}

static void describe_source(struct collector *collector, struct site *site, struct frame *frame,
                            const struct source_line *known)
{
    const struct profile_options *options = &collector->profile->options;
    struct source_line line = known ? *known : frame_line(frame);
    if (options->details & DETAIL_FILE) {
        const char *path = line.path ? line.path : "";
        site->file = share_string(collector->profile,
                                  options->full_source_path ? path : path_basename(path));
    }
    if (options->details & DETAIL_LINE) {
        collector->scratch.size = 0;
        if (!source_line_format(&collector->scratch, line, options->full_source_path))
            frame_format_line(&collector->scratch, frame, frame_symbol(frame),
                              options->full_source_path);
        site->line = share_string(collector->profile, text_string(&collector->scratch));
    }
}

/* Appends the site to the list that is being made, unless it is hidden. */
static void add_site(struct collector *collector, const struct location *location, unsigned level,
                     bool is_self, const struct inlined_frame *inlined)
{
    struct profile *profile = collector->profile;
    const struct profile_options *options = &profile->options;
    struct frame *frame = location->frame;
    struct site site;
    memset(&site, 0, sizeof(site)); /* the padding is part of the key */
    site.object = frame ? frame->object : NULL;
    site.level = LEVELS[level];
    if (options->details & DETAIL_SYMBOL) {
        site.symbol = inlined ? inlined->symbol : frame_symbol(frame);
        /* As in perf, a caller is shown by its address in memory and a sample by that in the file.
         */
        if (!site.symbol || options->details & DETAIL_ADDRESS)
            site.address = is_self && frame ? frame->offset : location->ip;
    }
    if (options->hide_unresolved && !site.symbol)
        return;
    if (options->details & (DETAIL_LINE | DETAIL_FILE))
        describe_source(collector, &site, frame, inlined ? &inlined->line : NULL);
    site.is_filtered = options->filter->selects_code &&
                       !filter_accepts_frame(options->filter, frame, site.symbol, location->ip);
    pthread_mutex_lock(&profile->lock);
    u32 id = interner_add(&profile->site_keys, &site, sizeof(site));
    if (id == profile->sites.count)
        vec_push(&profile->sites, site);
    pthread_mutex_unlock(&profile->lock);
    vec_push(&collector->site_lists, id);
}

static u32 make_site_list(struct worker *worker, const struct location *location, unsigned level,
                          unsigned style)
{
    struct collector *collector = worker->state;
    unsigned details = collector->profile->options.details;
    u32_vec *lists = &collector->site_lists;
    size_t start = lists->count;
    vec_push(lists, 0);
    const struct inline_chain *chain = NULL;
    if (style != STYLE_SELF && details & (DETAIL_SYMBOL | DETAIL_LINE | DETAIL_FILE))
        chain = stack_inline_chain(worker->session->frames, location->frame, style,
                                   details & (DETAIL_LINE | DETAIL_FILE));
    for (size_t i = 0; i < (chain ? chain->count : 1); i++)
        add_site(collector, location, level, style == STYLE_SELF, chain ? &chain->frames[i] : NULL);
    lists->items[start] = (u32)(lists->count - start - 1);

    /* Many addresses have the same list, and one may be worked out again once the cache drops it.
     */
    size_t size = (lists->count - start) * sizeof(u32);
    union map_value *known =
        map_slot(&collector->site_lists_by_hash, hash_bytes(lists->items + start, size), size);
    if (known->number && !memcmp(lists->items + known->number, lists->items + start, size))
        lists->count = start;
    else
        known->number = start;
    return (u32)known->number;
}

static inline const u32 *site_list(struct worker *worker, struct location *location, unsigned level,
                                   unsigned style)
{
    if (UNLIKELY(!location->memo))
        location->memo = make_site_list(worker, location, level, style);
    return ((struct collector *)worker->state)->site_lists.items + location->memo;
}

static inline u32 use_for(unsigned level, unsigned style)
{
    return USE_CONSUMER + level * STYLE_COUNT + style;
}

static void add_chain(struct worker *worker, const struct observation *observation)
{
    struct collector *collector = worker->state;
    const struct profile_options *options = &collector->profile->options;
    const struct stack *stack = worker_stack(worker, observation, options->max_stack);
    u32_vec *key = &collector->key;
    for (size_t index = 0; index < stack->run_count; index++) {
        struct stack_run run = stack->runs[index];
        unsigned level = run.source == SOURCE_KERNEL ? 1 : run.source == SOURCE_FOREIGN ? 2 : 0;
        unsigned style = stack_run_lookup(&run, options->inlining, true);
        unsigned caller_style = stack_run_lookup(&run, options->inlining, false);
        for (size_t i = 0; i < run.count; i++, style = caller_style) {
            const u32 *list = site_list(
                worker,
                resolver_locate(&worker->resolver, run.space, run.ips[i], use_for(level, style)),
                level, style);
            u32 count = list[0];
            vec_reserve(key, count);
            for (u32 entry = 1; entry <= count; entry++)
                key->items[key->count++] = list[entry];
        }
    }
}

static u32 context_of(struct worker *worker, const struct observation *observation)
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
    if (memcmp(&context, &collector->last_context, sizeof(context)) != 0) {
        collector->last_context = context;
        collector->last_context_id = interner_add(&collector->contexts, &context, sizeof(context));
    }
    return collector->last_context_id;
}

static void collect_sample(struct worker *worker, const struct observation *observation)
{
    static const u8 level_of_cpumode[] = {2, 1, 0, 2, 3, 4, 2, 2};
    struct collector *collector = worker->state;
    const struct profile_options *options = &collector->profile->options;
    const struct sample *sample = &observation->sample;
    if (options->filter->selects_moments &&
        !filter_accepts_moment(options->filter, &sample->origin))
        return;
    unsigned level = level_of_cpumode[sample->cpumode];
    struct location *location =
        worker_locate_sample(worker, observation, use_for(level, STYLE_SELF));
    const u32 *self = site_list(worker, location, level, STYLE_SELF);
    if (!self[0])
        return;
    struct tally tally = {sample->period, 1};
    vec_extend(&collector->totals, (size_t)sample->event->index + 1);
    tally_add(&collector->totals.items[sample->event->index], tally);
    if (options->filter->selects_threads && !filter_accepts_thread(options->filter, observation))
        return;
    worker_count_frame(worker, location->frame);

    u32_vec *key = &collector->key;
    key->count = KEY_CHAIN;
    key->items[KEY_SELF] = self[1];
    key->items[KEY_CONTEXT] = context_of(worker, observation);
    if (options->details & DETAIL_CHAIN && (sample->chain || sample_has_stack_dump(sample)))
        add_chain(worker, observation);
    u32 id = interner_add(&collector->stacks, key->items, key->count * sizeof(u32));
    vec_extend(&collector->tallies, (size_t)id + 1);
    tally_add(&collector->tallies.items[id], tally);
}

static void *start_collector(void *profile)
{
    struct collector *collector = alloc_one(struct collector);
    collector->profile = profile;
    vec_extend(&collector->key, KEY_CHAIN);
    vec_push(&collector->site_lists, 0); /* no memo may be 0 */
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
    vec_reserve(&profile->stacks, collector->tallies.count);
    for (size_t id = 0; id < collector->tallies.count; id++) {
        struct span stored = collector->stacks.keys.items[id];
        const u32 *key = (const u32 *)stored.data;
        vec_push(&profile->stacks,
                 {key + KEY_CHAIN, (u32)(stored.size / sizeof(u32) - KEY_CHAIN),
                  first_context + key[KEY_CONTEXT], key[KEY_SELF], collector->tallies.items[id]});
    }
    vec_extend(&profile->totals, collector->totals.count);
    for (size_t i = 0; i < collector->totals.count; i++)
        tally_add(&profile->totals.items[i], collector->totals.items[i]);

    keep_storage(profile, &collector->stacks);
    keep_storage(profile, &collector->traces);
    interner_free(&collector->contexts);
    vec_free(&collector->tallies);
    vec_free(&collector->totals);
    vec_free(&collector->key);
    vec_free(&collector->site_lists);
    map_free(&collector->site_lists_by_hash);
    text_free(&collector->scratch);
    trace_printer_free(&collector->trace);
    free(collector);
}

struct consumer profile_consumer(struct profile *profile)
{
    return (struct consumer){.context = profile,
                             .worker_start = start_collector,
                             .worker_end = merge_collector,
                             .sample = collect_sample};
}
