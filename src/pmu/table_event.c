/* An event of perf's or Intel's tables, turned into the terms that its PMU takes. */
#include "pmu/table_formats.h"

#include <strings.h>

const char *table_entry_pmu(struct table_reader *reader, json_t *entry)
{
    static const struct table_note units[] = {
        {"CBO", "uncore_cbox"},  {"QPI LL", "uncore_qpi"}, {"UPI LL", "uncore_upi"},
        {"SBO", "uncore_sbox"},  {"iMPH-U", "uncore_arb"}, {"NCU", "uncore_clock"},
        {"L3PMC", "amd_l3"},     {"DFPMC", "amd_df"},      {"UMCPMC", "amd_umc"},
        {"CPU-M-CF", "cpum_cf"}, {"CPU-M-SF", "cpum_sf"},
    };
    const char *unit = table_string(entry, "Unit");
    if (!unit || string_equals(unit, "core") || string_equals(unit, "cpu"))
        return reader->pmu;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (string_equals(unit, units[i].name))
            return units[i].text;
    return table_lower_case(reader, unit);
}

/* The first of a list such as "0x2A,0x2B"; 0 when absent. Sets `bad` to the key of anything else.
 */
static u64 number_in(json_t *entry, const char *key, const char **bad)
{
    const char *string = table_string(entry, key);
    if (!string)
        return (u64)json_integer_value(json_object_get(entry, key));
    char *end;
    u64 value = strtoull(string, &end, strpbrk(string, "xX") ? 16 : 10);
    if (*end && !strchr(", ", *end) && !string_equals(string, "null"))
        *bad = key;
    return value;
}

static void add_term(struct text *terms, const char *name, u64 value)
{
    if (value)
        text_format(terms, value < 10 ? ",%s=%" PRIu64 : ",%s=%#" PRIx64, name, value);
}

/* The kernel knows these two fixed counters only by the codes of the same general events. */
static void rename_fixed_counter(const char *name, u64 *code, u64 *mask)
{
    if (*code || !*mask || *mask > 2 || string_equals(name, "inst_retired.prec_dist") ||
        !(string_starts(name, "inst_retired.") || string_starts(name, "cpu_clk_unhalted.")))
        return;
    *code = *mask == 1 ? 0xc0 : 0x3c;
    *mask = 0;
}

static void add_code(struct text *terms, json_t *entry, const char *name, const char **bad)
{
    u64 code = number_in(entry, "EventCode", bad) | number_in(entry, "ExtSel", bad) << 8;
    u64 mask = number_in(entry, "UMask", bad);
    /* In the I/O units, the extension only repeats the masks of ports and channels. */
    if (!number_in(entry, "PortMask", bad) && !number_in(entry, "FCMask", bad))
        mask |= number_in(entry, "UMaskExt", bad) << 8;
    rename_fixed_counter(name, &code, &mask);
    const char *counter = table_string(entry, "CounterType");
    if (counter && string_equals(counter, "FIXED") && table_string(entry, "Unit"))
        code = 0xff, mask = 0;
    if (json_object_get(entry, "ConfigCode"))
        text_format(terms, "config=%#" PRIx64, number_in(entry, "ConfigCode", bad));
    else if (json_object_get(entry, "EventidCode"))
        text_format(terms, "eventid=%#" PRIx64, number_in(entry, "EventidCode", bad));
    else
        text_format(terms, "event=%#" PRIx64, code);
    add_term(terms, "umask", mask);
}

static void add_refinements(struct text *terms, json_t *entry, const char **bad)
{
    static const struct table_note fields[] = {
        {"AnyThread", "any"},
        {"CounterMask", "cmask"},
        {"EdgeDetect", "edge"},
        {"Invert", "inv"},
        {"Equal", "eq"},
        {"PortMask", "ch_mask"},
        {"FCMask", "fc_mask"},
        {"NodeType", "type"},
        {"RdWrMask", "rdwrmask"},
        {"EnAllCores", "enallcores"},
        {"EnAllSlices", "enallslices"},
        {"SliceId", "sliceid"},
        {"ThreadMask", "threadmask"},
        {"SampleAfterValue", "period"},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_term(terms, fields[i].text, number_in(entry, fields[i].name, bad));
    u64 msr = number_in(entry, "MSRIndex", bad);
    if (msr)
        add_term(terms,
                 msr == 0x3f6   ? "ldlat"
                 : msr == 0x3f7 ? "frontend"
                                : "offcore_rsp",
                 number_in(entry, "MSRValue", bad));
    /* perf's filter is a list of terms; Intel's names a register, and has its value apart. */
    const char *filter = table_string(entry, "Filter");
    if (filter && strchr(filter, '=') && !json_object_get(entry, "FILTER_VALUE"))
        text_format(terms, ",%s", filter);
    else if (filter)
        add_term(terms, "config1",
                 number_in(entry, "FILTER_VALUE", bad)
                     << (string_equals(filter, "Filter1") ? 32 : 0));
}

struct error *table_read_event(struct table_reader *reader, json_t *entry)
{
    const char *name = table_string(entry, "EventName"), *bad = NULL;
    if (!name)
        return error_new("it has neither an EventName nor a MetricName");
    const char *counter = table_string(entry, "Counter"),
               *scale = table_keep(reader, entry, "ScaleUnit");
    struct table_event event = {.alias = {.name = table_lower_case(reader, name),
                                          .unit = "",
                                          .scale = 1,
                                          .per_package = number_in(entry, "PerPkg", &bad)},
                                .pmu = table_entry_pmu(reader, entry),
                                .compatible = table_keep(reader, entry, "Compat"),
                                .topic = reader->topic,
                                .description = table_keep(reader, entry, "BriefDescription"),
                                .long_description = table_keep(reader, entry, "PublicDescription"),
                                .deprecated = number_in(entry, "Deprecated", &bad),
                                .has_fixed_counter =
                                    counter && strncasecmp(counter, "fixed", strlen("fixed")) == 0};
    if (scale) {
        char *unit;
        double factor = strtod(scale, &unit);
        event.alias.scale = unit == scale ? 1 : factor;
        event.alias.unit = unit;
    }
    AUTO_TEXT terms = {0};
    add_code(&terms, entry, event.alias.name, &bad);
    add_refinements(&terms, entry, &bad);
    if (bad)
        return error_new("the %s of event %s is '%s', which is not a number", bad, name,
                         table_string(entry, bad));
    event.alias.terms = arena_string(&reader->tables->arena, text_string(&terms));
    tables_add_event(reader->tables, &event);
    return NULL;
}
