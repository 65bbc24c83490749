/* perf's format: a list of events, metrics and counts of counters. */
#include "pmu/table_formats.h"

#include <ctype.h>

const char *table_string(json_t *entry, const char *key)
{
    const char *string = json_string_value(json_object_get(entry, key));
    return string && *string ? string : NULL;
}

const char *table_keep(struct table_reader *reader, json_t *entry, const char *key)
{
    const char *string = table_string(entry, key);
    return string ? arena_string(&reader->tables->arena, string) : NULL;
}

char *table_lower_case(struct table_reader *reader, const char *string)
{
    char *copy = arena_string(&reader->tables->arena, string);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

static enum metric_constraint constraint_of(const char *name)
{
    if (!name)
        return GROUP_ALWAYS;
    if (strstr(name, "NMI"))
        return GROUP_WITHOUT_WATCHDOG;
    if (string_equals(name, "NO_GROUP_EVENTS_SMT"))
        return GROUP_WITHOUT_SMT;
    return string_equals(name, "NO_GROUP_EVENTS") ? GROUP_NEVER : GROUP_ALWAYS;
}

/* A built-in hierarchy must not be mixed into one that the user brought. */
static bool is_overridden(const struct table_reader *reader, const struct table_metric *metric)
{
    for (size_t i = 0; i < reader->overriding; i++) {
        const struct table_metric *other = reader->tables->metrics.items[i];
        if ((!other->pmu || table_same_pmu(other->pmu, metric->pmu)) &&
            table_metric_level(other) == 1)
            return true;
    }
    return false;
}

static struct error *read_metric(struct table_reader *reader, json_t *entry)
{
    const char *groups = table_keep(reader, entry, "MetricGroup");
    struct table_metric metric = {
        .name = table_keep(reader, entry, "MetricName"),
        .expression = table_keep(reader, entry, "MetricExpr"),
        .groups = groups ? groups : "",
        .pmu = table_entry_pmu(reader, entry),
        .threshold = table_keep(reader, entry, "MetricThreshold"),
        .scale_unit = table_keep(reader, entry, "ScaleUnit"),
        .description = table_keep(reader, entry, "BriefDescription"),
        .long_description = table_keep(reader, entry, "PublicDescription"),
        .default_group = table_keep(reader, entry, "DefaultMetricgroupName"),
        .compatible = table_keep(reader, entry, "Compat"),
        .constraint = constraint_of(table_string(entry, "MetricConstraint"))};
    if (!metric.name)
        return error_new("a metric has no MetricName");
    if (!metric.expression)
        return error_new("metric %s has no MetricExpr", metric.name);
    /* This is what perf's tables for AMD call the levels. */
    const char *level = strstr(metric.groups, "PipelineL");
    if (level && !table_metric_level(&metric))
        metric.groups = arena_format(&reader->tables->arena, "%s;TopdownL%.1s", metric.groups,
                                     level + strlen("PipelineL"));
    if (!table_metric_level(&metric) || !is_overridden(reader, &metric))
        tables_add_metric(reader->tables, &metric);
    return NULL;
}

static struct error *read_entry(struct table_reader *reader, json_t *entry)
{
    if (!json_is_object(entry))
        return error_new("it is not an object");
    const char *standard = table_string(entry, "ArchStdEvent");
    if (standard) {
        json_t *base = json_object_get(reader->standard, table_lower_case(reader, standard));
        if (!base)
            return error_new("there is no ArchStdEvent called %s", standard);
        json_object_update_missing(entry, base);
    }
    json_t *counters = json_object_get(entry, "CountersNumGeneric");
    if (counters) {
        const char *digits = json_string_value(counters);
        vec_push(&reader->tables->counters,
                 {table_entry_pmu(reader, entry),
                  (unsigned)(digits ? strtol(digits, NULL, 0) : json_integer_value(counters))});
        return NULL;
    }
    if (json_object_get(entry, "MetricExpr") || json_object_get(entry, "MetricName"))
        return read_metric(reader, entry);
    return table_read_event(reader, entry);
}

static struct error *read_list(struct table_reader *reader, json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        TRY(error_within(read_entry(reader, json_array_get(list, i)), "entry %zu", i + 1));
    return NULL;
}

void table_read_standard(struct table_reader *reader, json_t *document)
{
    if (!reader->standard)
        reader->standard = json_object();
    for (size_t i = 0; i < json_array_size(document); i++) {
        json_t *entry = json_array_get(document, i);
        const char *name = table_string(entry, "EventName");
        name = name ? name : table_string(entry, "MetricName");
        if (name)
            json_object_set(reader->standard, table_lower_case(reader, name), entry);
    }
}

static struct error *read_group_descriptions(struct table_reader *reader, json_t *document)
{
    const char *name;
    json_t *value;
    json_object_foreach(document, name, value)
    {
        if (!json_is_string(value))
            return error_new(
                "it is not a table of events or metrics in perf's, Intel's or Arm's format");
        vec_push(&reader->tables->group_descriptions,
                 {arena_string(&reader->tables->arena, name), table_keep(reader, document, name)});
    }
    return NULL;
}

struct error *table_read(struct table_reader *reader, json_t *document)
{
    json_t *part;
    if (json_is_array(document))
        return read_list(reader, document);
    if (json_object_get(document, "MetricExpr") || json_object_get(document, "EventName"))
        return read_entry(reader, document);
    if (json_is_array(part = json_object_get(document, "Events")))
        return read_list(reader, part);
    if (json_is_array(part = json_object_get(document, "Metrics")))
        return table_read_intel_metrics(reader, part);
    if (json_is_object(part = json_object_get(document, "Data"))) {
        json_decref(reader->latencies);
        reader->latencies = json_incref(part);
        return NULL;
    }
    if (table_arm_midr(document))
        return table_read_arm(reader, document);
    return read_group_descriptions(reader, document);
}
