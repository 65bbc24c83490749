#include "count/event_key.h"

#include "base/text.h"
#include "perfdata/event_name.h"
#include "pmu/cpu_id.h"
#include "pmu/terms.h"

#include <ctype.h>

bool pmu_name_is_hybrid(const char *pmu)
{
    return string_equals(pmu, "cpu_core") || string_equals(pmu, "cpu_atom") ||
           string_equals(pmu, "cpu_lowpower");
}

/* A later term replaces an earlier one, and a zero is the same as none. */
static void set_term(words *terms, const char *name, u64 value)
{
    for (size_t i = terms->count; i--;)
        if (string_starts(terms->items[i], name) && terms->items[i][strlen(name)] == '=') {
            free(terms->items[i]);
            terms->items[i] = terms->items[--terms->count];
        }
    if (value && !string_equals(name, "period") && !string_equals(name, "percore"))
        vec_push(terms, alloc_format("%s=%#" PRIx64, name, value));
}

static void set_raw(words *terms, const struct tables *tables, u64 config)
{
    if (cpu_id_is_midr(tables->cpu_id))
        return set_term(terms, "event", config);
    set_term(terms, "event", (config & 0xff) | (config >> 24 & 0xf00));
    set_term(terms, "umask", (config >> 8 & 0xff) | (config >> 32 & 0xff00));
    set_term(terms, "edge", config >> 18 & 1);
    set_term(terms, "any", config >> 21 & 1);
    set_term(terms, "inv", config >> 23 & 1);
    set_term(terms, "cmask", config >> 24 & 0xff);
}

static const char *generic_name(const char *name)
{
    for (const struct generic_event *generic = generic_events; generic->name; generic++)
        if (generic->alias && string_equals(generic->alias, name))
            return generic->name;
    return name;
}

/* The terms of an event of the cores, or NULL. */
static const char *terms_of(const char *name, const struct tables *tables, const char *core)
{
    static const struct table_note kernel_events[] = {
        {"slots", "umask=4"},
        {"topdown.slots", "umask=4"},
        {"topdown-retiring", "umask=0x80"},
        {"topdown-bad-spec", "umask=0x81"},
        {"topdown-fe-bound", "umask=0x82"},
        {"topdown-be-bound", "umask=0x83"},
        {"topdown-heavy-ops", "umask=0x84"},
        {"topdown-br-mispredict", "umask=0x85"},
        {"topdown-fetch-lat", "umask=0x86"},
        {"topdown-mem-bound", "umask=0x87"},
    };
    static const struct table_note generic[] = {
        {"cycles", "cpu_clk_unhalted.thread cpu_clk_unhalted.core ls_not_halted_cyc cpu_cycles"},
        {"instructions", "inst_retired.any ex_ret_instr inst_retired"},
        {"branches", "br_inst_retired.all_branches ex_ret_brn"},
        {"branch-misses", "br_misp_retired.all_branches ex_ret_brn_misp"},
        {"ref-cycles", "cpu_clk_unhalted.ref_tsc"},
    };
    for (size_t i = 0; i < COUNT_OF(kernel_events); i++)
        if (string_equals(name, kernel_events[i].name))
            return kernel_events[i].text;
    AUTO_WORDS names = {0};
    vec_push(&names, alloc_string(name));
    for (size_t i = 0; i < COUNT_OF(generic); i++)
        if (string_equals(name, generic_name(generic[i].name)))
            words_split(&names, generic[i].text, " ");
    vec_each (candidate, &names) {
        const struct table_event *event = tables_find_event(tables, core, *candidate);
        if (event && (!event->pmu || pmu_name_is_hybrid(event->pmu)))
            return event->alias.terms;
    }
    return NULL;
}

static void add_terms(words *terms, const char *list, const struct tables *tables, const char *core)
{
    AUTO_WORDS parts = {0};
    words_split(&parts, list, ",");
    vec_each (part, &parts) {
        char *equals = strchr(*part, '=');
        u64 value = 0;
        if (equals && parse_u64(equals + 1, &value)) {
            *equals = 0;
            if (tables && string_equals(*part, "config"))
                set_raw(terms, tables, value);
            else
                set_term(terms, *part, value);
            continue;
        }
        const char *name = generic_name(*part),
                   *known = tables ? terms_of(name, tables, core) : NULL;
        struct selector raw = {0};
        if (known)
            add_terms(terms, known, NULL, NULL);
        else if (tables && terms_apply_generic_name(&raw, name, NULL) &&
                 raw.attr.type == PERF_TYPE_RAW)
            set_raw(terms, tables, raw.attr.config);
        else if (part > parts.items && !equals)
            set_term(terms, name, 1);
        else if (!string_starts(name, "name=") && !string_starts(name, "metric-id="))
            vec_push(terms, alloc_string(name));
    }
}

struct event_key event_key_of(const char *name, const struct tables *tables, const char *core)
{
    AUTO_FREE char *copy = alloc_string(name);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    /* Metrics write slashes as @, and a lone @ starts a label. */
    bool has_pair = strchr(copy, '@') != strrchr(copy, '@');
    for (char *at; (at = strchr(copy, '@'));)
        *at = has_pair ? '/' : 0;
    char *rest = copy, *bracket = strstr(copy, " [");
    const char *pmu = "", *levels = "", *terms = "";
    if (bracket) {
        *bracket = 0;
        pmu = bracket + 2;
        bracket[2 + strcspn(pmu, "]")] = 0;
    }
    char *head = strsep(&rest, "/"), *colon = strrchr(head, ':');
    if (rest) {
        terms = strsep(&rest, "/");
        levels = rest ? rest : "";
    } else if (colon && !colon[1 + strspn(colon + 1, "ukhgpisdewr")]) {
        *colon = 0;
        levels = colon + 1;
    }
    bool head_is_pmu = *terms && !strchr(head, '.') && !string_starts(head, "unc_") &&
                       !(tables && tables_events_named(tables, head)) &&
                       !terms_apply_generic_name(&(struct selector){0}, head, NULL);
    pmu = head_is_pmu ? head : pmu;
    if (string_equals(pmu, "cpu") || string_starts(pmu, "armv") || string_equals(pmu, "software") ||
        string_equals(pmu, "tracepoint"))
        pmu = "";
    bool on_cores = !*pmu || pmu_name_is_hybrid(pmu);
    AUTO_WORDS parts = {0};
    AUTO_FREE char *list = alloc_format("%s,%s", head_is_pmu ? "" : head, terms);
    add_terms(&parts, list, on_cores ? tables : NULL, *pmu ? pmu : core);
    words_sort(&parts);
    struct text identity = {0};
    /* Outside the cores, a code means something only with its PMU. */
    text_add(&identity,
             !on_cores && head_is_pmu && strcspn(terms, "=") < strcspn(terms, ",") ? pmu : "");
    vec_each (part, &parts)
        text_format(&identity, "%s%s", identity.size ? "," : "", *part);
    /* A retire latency is no count. */
    text_add(&identity, strchr(levels, 'r') ? ":R" : "");
    bool user = strchr(levels, 'u'), kernel = strchr(levels, 'k');
    return (struct event_key){text_take(&identity), alloc_string(pmu),
                              alloc_string(user == kernel ? ""
                                           : user         ? "u"
                                                          : "k")};
}

void event_key_free(struct event_key *key)
{
    free(key->identity);
    free(key->pmu);
    free(key->levels);
}
