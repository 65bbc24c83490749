#include "profile/profile.h"

#include "base/lock.h"

void profile_init(struct profile *profile, const struct profile_options *options)
{
    *profile = (struct profile){.options = *options, .lock = LOCK_INIT};
    if (options->details & DETAIL_PARENT || options->ignore_callees)
        profile->options.details |= DETAIL_CHAIN | DETAIL_SYMBOL;
    if (options->hide_unresolved || options->filter->symbols.count)
        profile->options.details |= DETAIL_SYMBOL;
}

void profile_free(struct profile *profile)
{
    vec_each (arena, &profile->storage)
        arena_free(arena);
    vec_free(&profile->storage);
    vec_free(&profile->sites);
    vec_free(&profile->contexts);
    vec_free(&profile->stacks);
    vec_free(&profile->totals);
    vec_free(&profile->moments);
    vec_free(&profile->first_stacks);
    block_table_free(&profile->blocks);
    code_hits_free(&profile->code);
    interner_free(&profile->site_keys);
    interner_free(&profile->strings);
}

/* By site. The caller frees it. */
static bool *match_sites(const struct profile *profile, const regex_t *pattern)
{
    bool *matches = alloc_array(bool, profile->sites.count + 1);
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct symbol *symbol = profile->sites.items[i].symbol;
        matches[i] = symbol && !regexec(pattern, symbol->name, 0, NULL, 0);
    }
    return matches;
}

static void find_parents(struct profile *profile)
{
    AUTO_FREE bool *matches = match_sites(profile, profile->options.parent);
    struct map variants = {0};
    vec_each (stack, &profile->stacks) {
        u32 at = 0;
        while (at < stack->depth && !matches[stack->sites[at]])
            at++;
        if (at == stack->depth)
            continue;
        union map_value *variant = map_slot(&variants, stack->context, stack->sites[at]);
        if (!variant->number) {
            struct context context = profile->contexts.items[stack->context];
            context.parent = profile->sites.items[stack->sites[at]].symbol->name;
            vec_push(&profile->contexts, context);
            variant->number = profile->contexts.count;
        }
        stack->context = (u32)variant->number - 1;
    }
    map_free(&variants);
}

/* The outermost function that matches takes the blame for all that it calls. */
static void drop_callees(struct profile *profile)
{
    AUTO_FREE bool *matches = match_sites(profile, profile->options.ignore_callees);
    vec_each (stack, &profile->stacks) {
        u32 kept = 1;
        while (kept <= stack->depth && !matches[stack->sites[stack->depth - kept]])
            kept++;
        if (kept > stack->depth)
            continue;
        stack->sites += stack->depth - kept;
        stack->depth = kept;
        stack->self = stack->sites[0];
    }
}

void profile_finish(struct profile *profile)
{
    vec_each (moment, &profile->moments)
        moment->stack += profile->first_stacks.items[moment->worker];
    block_table_finish(&profile->blocks);
    code_hits_finish(&profile->code);
    if (profile->options.details & DETAIL_PARENT)
        find_parents(profile);
    if (profile->options.ignore_callees)
        drop_callees(profile);
}

void site_format_name(struct text *out, const struct site *site, bool with_line)
{
    if (!site->symbol) {
        text_add(out, site->address ? "0x" : "");
        text_hex(out, site->address, 0);
        return;
    }
    text_add(out, site->symbol->name);
    if (with_line && site->line) {
        text_char(out, ' ');
        text_add(out, site->line);
    }
    if (site->symbol->container)
        text_add(out, " (inlined)");
}
