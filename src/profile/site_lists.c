#include "profile/site_lists.h"

#include "stack/trail.h"

void site_lists_init(struct site_lists *lists, struct profile *profile)
{
    *lists = (struct site_lists){.profile = profile};
    /* No memo may be 0, and a trail reads what is in front of a list. */
    vec_extend(&lists->store, TRAIL_COPY_UNIT / sizeof(u32));
}

void site_lists_free(struct site_lists *lists)
{
    vec_free(&lists->store);
    map_free(&lists->by_hash);
    map_free(&lists->by_symbol);
    map_free(&lists->noted);
    text_free(&lists->scratch);
}

static const char *share_string(struct profile *profile, const char *string)
{
    pthread_mutex_lock(&profile->lock);
    string = interner_string(&profile->strings, string);
    pthread_mutex_unlock(&profile->lock);
    return string;
}

static void describe_source(struct site_lists *lists, struct site *site, struct frame *frame,
                            const struct source_line *known)
{
    const struct profile_options *options = &lists->profile->options;
    struct source_line line = known ? *known : frame_line(frame);
    if (options->details & DETAIL_FILE) {
        const char *path = line.path ? line.path : "";
        site->file =
            share_string(lists->profile, options->full_source_path ? path : path_basename(path));
    }
    if (options->details & DETAIL_LINE) {
        lists->scratch.size = 0;
        if (!source_line_format(&lists->scratch, line, options->full_source_path) &&
            !options->only_known_lines)
            frame_format_line(&lists->scratch, frame, frame_symbol(frame),
                              options->full_source_path);
        site->line = share_string(lists->profile, text_string(&lists->scratch));
    }
}

/* Hold the profile's lock. */
static u32 share_site(struct profile *profile, const struct site *site)
{
    u32 id = interner_add(&profile->site_keys, site, sizeof(*site));
    if (id == profile->sites.count)
        vec_push(&profile->sites, *site);
    return id;
}

u32 site_with_note(struct site_lists *lists, u32 site, u64 note)
{
    struct profile *profile = lists->profile;
    union map_value *known = map_slot(&lists->noted, site, note);
    if (!known->number) {
        struct site variant;
        pthread_mutex_lock(&profile->lock);
        memcpy(&variant, interner_get(&profile->site_keys, site), sizeof(variant));
        variant.note = note;
        known->number = (u64)share_site(profile, &variant) + 1;
        pthread_mutex_unlock(&profile->lock);
    }
    return (u32)(known->number - 1);
}

const struct site_list *site_list_anywhere(struct site_lists *lists, struct worker *worker,
                                           const struct observation *observation, u64 address)
{
    const struct frame *frame = worker_frame_anywhere(worker, observation, address);
    bool in_kernel = frame && frame->object->recorded.kind >= OBJECT_KERNEL;
    /* perf tries every level in turn, and shows the last for an address that is in none. */
    enum level level = in_kernel ? LEVEL_KERNEL : frame ? LEVEL_USER : LEVEL_HYPERVISOR;
    const struct space *space =
        in_kernel ? observation->snapshot.kernel_space : observation->snapshot.user_space;
    return site_list_at(
        lists, worker,
        resolver_locate(&worker->resolver, space, address, site_use(level, LOOKUP_PLAIN)), level,
        LOOKUP_PLAIN);
}

/* `address` is what to show where there is no symbol. */
static u32 find_site(struct site_lists *lists, const struct location *location, enum level level,
                     u64 address, const struct inlined_frame *inlined)
{
    struct profile *profile = lists->profile;
    const struct profile_options *options = &profile->options;
    struct frame *frame = location->frame;
    struct site site;
    memset(&site, 0, sizeof(site)); /* the padding is part of the key */
    site.object = frame ? frame->object : NULL;
    site.level = ".kHgu"[level];
    if (options->details & DETAIL_SYMBOL) {
        site.symbol = inlined ? inlined->symbol : frame_symbol(frame);
        if (!site.symbol || options->details & DETAIL_ADDRESS)
            site.address = address;
    }
    if (options->hide_unresolved && !site.symbol)
        return NO_SITE;
    if (options->details & (DETAIL_LINE | DETAIL_FILE))
        describe_source(lists, &site, frame, inlined ? &inlined->line : NULL);
    site.is_filtered = options->filter->selects_code && !(options->details & DETAIL_BRANCH) &&
                       !filter_accepts_frame(options->filter, frame, site.symbol, location->ip);
    pthread_mutex_lock(&profile->lock);
    u32 id = share_site(profile, &site);
    pthread_mutex_unlock(&profile->lock);
    return id;
}

/* Many addresses have the same list, and one may be worked out again once the cache drops it. */
static u32 keep_once(struct site_lists *lists, size_t start)
{
    u32_vec *store = &lists->store;
    size_t size = (store->count - start) * sizeof(u32);
    union map_value *known =
        map_slot(&lists->by_hash, hash_bytes(store->items + start, size), size);
    if (known->number && !memcmp(store->items + known->number, store->items + start, size))
        store->count = start;
    else
        known->number = start;
    return (u32)known->number;
}

static u32 make_list(struct site_lists *lists, const struct location *location, enum level level,
                     const struct inline_chain *chain)
{
    unsigned details = lists->profile->options.details;
    struct frame *frame = location->frame;
    /* As in perf, a sample is shown by its place in the file and a caller by that in memory. */
    u32 self = find_site(lists, location, level, frame ? frame->offset : location->ip, NULL);
    bool caller_is_self = !chain && !(details & DETAIL_ADDRESS) &&
                          (!(details & DETAIL_SYMBOL) || frame_symbol(frame));

    u32_vec *store = &lists->store;
    size_t start = store->count;
    vec_push(store, self);
    vec_push(store, 0);
    for (size_t i = 0; details & DETAIL_CHAIN && i < (chain ? chain->count : 1); i++) {
        u32 site = caller_is_self ? self
                                  : find_site(lists, location, level, location->ip,
                                              chain ? &chain->frames[i] : NULL);
        if (site != NO_SITE) {
            vec_push(store, site);
            ((struct site_list *)(store->items + start))->count++;
        }
    }
    return keep_once(lists, start);
}

u32 site_list_make(struct site_lists *lists, struct worker *worker, const struct location *location,
                   enum level level, enum frame_lookup lookup)
{
    const struct profile_options *options = &lists->profile->options;
    unsigned of_source = options->details & (DETAIL_LINE | DETAIL_FILE);
    if (!of_source && !(options->details & DETAIL_SYMBOL))
        return make_list(lists, location, level, NULL);
    const struct inline_chain *chain =
        stack_inline_chain(worker->session->frames, location->frame, lookup, of_source);
    const struct symbol *symbol = frame_symbol(location->frame);
    if (!symbol || chain || of_source || options->details & DETAIL_ADDRESS ||
        options->filter->selects_code)
        return make_list(lists, location, level, chain);
    /* All of a function's addresses then have one list, which is found without a lock. */
    union map_value *known = map_slot(&lists->by_symbol, (uintptr_t)symbol, level);
    if (!known->number)
        known->number = make_list(lists, location, level, NULL);
    return (u32)known->number;
}
