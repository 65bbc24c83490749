#include "count/stored_metrics.h"

#include "count/event_key.h"

#include <math.h>
#include <strings.h>

#define OTHER_GROUP_COST 100000 /* more than any distance between two lines */

/* What the counts do not say about their machine, and so is tried in turn. */
struct guess {
    const char *core; /* for counts from a hybrid CPU that name no PMU */
    bool smt_on, core_wide;
};

struct matcher {
    const struct tally *tally;
    const struct tables *tables;
    const struct stored_request *request;
    words cores; /* the kinds that the counts name */
    struct guess guess;
    bool used_guess;
    VEC(struct event_key) keys;
};

static void make_keys(struct matcher *matcher)
{
    vec_each (key, &matcher->keys)
        event_key_free(key);
    matcher->keys.count = 0;
    vec_each (event, &matcher->tally->events) {
        vec_push(&matcher->keys, event_key_of(event->name, matcher->tables, matcher->guess.core));
        struct event_key *key = vec_last(&matcher->keys);
        if (!*key->pmu && event->is_uncore) {
            free(key->pmu);
            key->pmu = alloc_string(event->pmu);
        }
        if (pmu_name_is_hybrid(key->pmu) && !words_contain(&matcher->cores, key->pmu))
            vec_push(&matcher->cores, alloc_string(key->pmu));
    }
}

/* Appends the events of the tally that could stand for one of a metric's. */
static struct error *find(const struct matcher *matcher, const char *pmu, const char *name,
                          u32_vec *found)
{
    CLEANUP(event_key_free) struct event_key wanted = event_key_of(name, matcher->tables, pmu);
    const char *core = pmu_name_is_hybrid(wanted.pmu) ? wanted.pmu : pmu, *dead = NULL;
    AUTO_VEC u32_vec others = {0};
    for (u32 i = 0; i < matcher->keys.count; i++) {
        const struct event_key *key = &matcher->keys.items[i];
        const struct tally_event *event = &matcher->tally->events.items[i];
        if (!string_equals(key->identity, wanted.identity) ||
            (core && pmu_name_is_hybrid(key->pmu) && !string_equals(key->pmu, core)))
            continue;
        if (event->never_counted || event->is_unsupported)
            dead = event->is_unsupported ? "<not supported>" : "<not counted>";
        else if (string_equals(key->levels, wanted.levels))
            vec_push(found, i);
        else if (!*wanted.levels)
            vec_push(&others, i);
    }
    if (found->count || (tool_event_named(name) == TOOL_DURATION && matcher->tally->elapsed))
        return NULL;
    vec_each (other, &others) {
        if (!string_equals(matcher->keys.items[*other].levels,
                           matcher->keys.items[others.items[0]].levels))
            return error_new("%s is ambiguous, since the counts have it with both :u and :k", name);
        vec_push(found, *other);
    }
    return found->count ? NULL
           : dead       ? error_new("%s is %s", name, dead)
                        : error_new("the counts lack %s", name);
}

static struct error *check_event(void *matcher, const char *pmu, const char *name)
{
    AUTO_VEC u32_vec found = {0};
    return find(matcher, pmu, name, &found);
}

static bool has_event(void *matcher, const char *pmu, const char *name)
{
    return error_discard(check_event(matcher, pmu, name));
}

static struct error *literal(void *context, UNUSED const char *pmu, const char *name, double *value)
{
    struct matcher *matcher = context;
    vec_each (constant, &matcher->request->constants) {
        const char *given = *constant + (**constant == '#');
        if (strncasecmp(given, name, strlen(name)) == 0 && given[strlen(name)] == '=') {
            *value = strtod(given + strlen(name) + 1, NULL);
            return NULL;
        }
    }
    if (!string_equals(name, "smt_on") && !string_equals(name, "core_wide"))
        return error_new("the counts do not say what #%s was; give it with --constant %s=VALUE",
                         name, name);
    matcher->used_guess = true;
    *value = string_equals(name, "smt_on") ? matcher->guess.smt_on : matcher->guess.core_wide;
    return NULL;
}

static bool wants(void *context, const struct table_metric *definition)
{
    const struct matcher *matcher = context;
    return !definition->pmu || !pmu_name_is_hybrid(definition->pmu) ||
           words_contain(&matcher->cores, definition->pmu) ||
           table_same_pmu(definition->pmu, matcher->guess.core);
}

static struct error *attempt(struct matcher *matcher, struct metric_plan *plan)
{
    const struct stored_request *request = matcher->request;
    struct metric_planner planner = {
        matcher->tables, {matcher, literal, has_event}, check_event, wants};
    metric_plan_truncate(plan, 0, 0);
    matcher->used_guess = false;
    if (request->topdown.source && !matcher->cores.count)
        TRY(topdown_plan(plan, &planner, &request->topdown, matcher->guess.core));
    static const char *const kinds[] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
    for (size_t i = 0; request->topdown.source && i < COUNT_OF(kinds); i++)
        if (words_contain(&matcher->cores, kinds[i]))
            TRY(topdown_plan(plan, &planner, &request->topdown, kinds[i]));
    return request->metrics ? metric_plan_add_named(plan, &planner, request->metrics) : NULL;
}

/* The guess under which the fewest metrics lack an event. */
static struct guess best_guess(struct matcher *matcher, struct metric_plan *plan)
{
    AUTO_VEC VEC(const char *) cores = {0};
    vec_each (slot, &matcher->tables->metrics) {
        const char *pmu = (*slot)->pmu;
        bool is_new = pmu && pmu_name_is_hybrid(pmu) && !matcher->cores.count;
        vec_each (core, &cores)
            is_new &= !table_same_pmu(*core, pmu);
        if (is_new)
            vec_push(&cores, pmu);
    }
    if (!cores.count)
        vec_push(&cores, NULL);
    struct guess best = {cores.items[0]};
    size_t fewest = SIZE_MAX;
    vec_each (core, &cores) {
        matcher->guess.core = *core;
        make_keys(matcher);
        for (int bits = 3; bits >= 0; bits--) {
            matcher->guess = (struct guess){*core, bits & 2, bits & 1};
            size_t cost = error_discard(attempt(matcher, plan)) ? plan->failures.count * MAX_EVENTS
                                                                : SIZE_MAX;
            vec_each (failure, &plan->failures)
                for (const char *at = failure->error->message;
                     cost != SIZE_MAX && (at = strchr(at, ';')); at++)
                    cost++;
            best = cost < fewest ? matcher->guess : best;
            fewest = MIN(fewest, cost);
            if (!matcher->used_guess)
                break;
        }
    }
    return best;
}

static u64 running_time(const struct tally *tally, u32 event)
{
    u64 sum = 0;
    for (u32 place = 0; place < tally->places.count; place++)
        sum += tally_slot(tally, event, place)->running;
    return sum;
}

/* The members of a group ran for the same time, and are listed next to each other. */
static u32 nearest(const struct matcher *matcher, const u32_vec *candidates, const char *pmu,
                   u32 pivot, u64 *total_cost)
{
    const struct tally *tally = matcher->tally;
    /* Of two that are equally near, the later one belongs if the list ends with such an event. */
    bool prefers_later = *vec_last(candidates) + 1 == tally->events.count;
    u64 lowest = UINT64_MAX;
    u32 best = 0;
    vec_each (candidate, candidates) {
        u64 cost =
            2 * (u64)(MAX(*candidate, pivot) - MIN(*candidate, pivot)) +
            ((*candidate > pivot) != prefers_later) +
            (running_time(tally, *candidate) != running_time(tally, pivot)) * OTHER_GROUP_COST;
        if (cost < lowest && string_equals(matcher->keys.items[*candidate].pmu, pmu)) {
            lowest = cost;
            best = *candidate;
        }
    }
    *total_cost += lowest;
    return best;
}

/* Takes one event from each PMU that has it, and returns how poorly they fit the pivot. */
static u64 choose_sources(const struct matcher *matcher, struct metric *metric,
                          const u32_vec *candidates, u32 pivot)
{
    u64 cost = 0;
    for (size_t input = 0; input < metric->formula.events.count; input++) {
        u32_vec *sources = &metric->sources[input];
        sources->count = 0;
        vec_each (candidate, &candidates[input]) {
            u64 own = 0;
            if (nearest(matcher, &candidates[input], matcher->keys.items[*candidate].pmu, pivot,
                        &own) != *candidate)
                continue;
            vec_push(sources, *candidate);
            cost += input < metric->needed ? own : 0;
        }
    }
    return cost;
}

static void bind(const struct matcher *matcher, struct metric *metric, struct notices *notices)
{
    const words *names = &metric->formula.events;
    AUTO_FREE u32_vec *candidates = alloc_array(u32_vec, names->count + 1);
    const u32_vec *rarest = &candidates[names->count];
    const char *levels = NULL;
    for (size_t input = 0; input < names->count; input++) {
        error_free(find(matcher, metric->pmu, names->items[input], &candidates[input]));
        if (input >= metric->needed || !candidates[input].count ||
            tool_event_named(names->items[input]))
            continue;
        rarest =
            !rarest->count || candidates[input].count < rarest->count ? &candidates[input] : rarest;
        CLEANUP(event_key_free)
        struct event_key wanted = event_key_of(names->items[input], NULL, NULL);
        const char *own = matcher->keys.items[candidates[input].items[0]].levels;
        if (levels && !*wanted.levels && !string_equals(levels, own))
            notices_add(notices, "%s mixes counts from different privilege levels",
                        metric->definition->name);
        levels = *wanted.levels ? levels : own;
    }
    u32 pivot = 0;
    u64 lowest = UINT64_MAX;
    vec_each (candidate, rarest) {
        u64 cost = choose_sources(matcher, metric, candidates, *candidate);
        pivot = cost < lowest ? *candidate : pivot;
        lowest = MIN(lowest, cost);
    }
    choose_sources(matcher, metric, candidates, pivot);
    tally_anchor(matcher->tally, metric);
    for (size_t input = 0; input < names->count; input++)
        vec_free(&candidates[input]);
    vec_each (event, &metric->formula.left_out)
        notices_add(notices, "the counts lack %s, so the correction that it makes is left out",
                    *event);
}

struct error *stored_metrics_plan(struct metric_plan *plan, const struct tally *tally,
                                  const struct tables *tables, const struct stored_request *request,
                                  struct notices *notices)
{
    struct matcher matcher = {tally, tables, request};
    make_keys(&matcher);
    matcher.guess = best_guess(&matcher, plan);
    make_keys(&matcher);
    struct error *error = attempt(&matcher, plan);
    if (!error && matcher.used_guess && plan->metrics.count)
        notices_add(notices,
                    "going by the events that were counted, smt_on=%d and core_wide=%d; --constant "
                    "sets them",
                    matcher.guess.smt_on, matcher.guess.core_wide);
    for (size_t i = 0; !error && i < plan->metrics.count; i++)
        bind(&matcher, &plan->metrics.items[i], notices);
    vec_each (key, &matcher.keys)
        event_key_free(key);
    vec_free(&matcher.keys);
    words_free(&matcher.cores);
    return error;
}
