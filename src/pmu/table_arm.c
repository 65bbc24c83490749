/* Arm's telemetry files: one per processor and revision, with a decision tree for topdown. */
#include "pmu/table_formats.h"

#define MIDR_ARCHITECTURE 0xf0000

static u64 number_in(json_t *object, const char *key)
{
    const char *string = table_string(object, key);
    return string ? strtoull(string, NULL, 0)
                  : (u64)json_integer_value(json_object_get(object, key));
}

u64 table_arm_midr(json_t *document)
{
    json_t *product = json_object_get(document, "product_configuration");
    if (!json_object_get(product, "part_num"))
        return 0;
    return number_in(product, "implementer") << 24 | number_in(product, "major_revision") << 20 |
           MIDR_ARCHITECTURE | number_in(product, "part_num") << 4 |
           number_in(product, "minor_revision");
}

static bool lists(json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *own = json_string_value(json_array_get(names, i));
        if (own && string_equals(own, name))
            return true;
    }
    return false;
}

/* Returns the level of a metric in the tree, or 0, and gives the metric that leads to it. */
static unsigned place_in_tree(json_t *tree, const char *name, const char **parent)
{
    json_t *nodes = json_object_get(tree, "metrics");
    for (unsigned level = 1; name && level <= TOPDOWN_LEVELS; level++) {
        if (lists(json_object_get(tree, "root_nodes"), name))
            return level;
        const char *above = NULL;
        for (size_t i = 0; !above && i < json_array_size(nodes); i++)
            if (lists(json_object_get(json_array_get(nodes, i), "next_items"), name))
                above = table_string(json_array_get(nodes, i), "name");
        *parent = level == 1 ? above : *parent;
        name = above;
    }
    return 0;
}

static const char *groups_of(struct table_reader *reader, json_t *document, const char *metric)
{
    json_t *method =
        json_object_get(json_object_get(document, "methodologies"), "topdown_methodology");
    json_t *all = json_object_get(json_object_get(document, "groups"), "metrics"), *group;
    AUTO_TEXT groups = {0};
    const char *name, *parent = NULL;
    json_object_foreach(all, name, group)
    {
        if (lists(json_object_get(group, "metrics"), metric))
            text_format(&groups, ";%s", name);
    }
    unsigned level = place_in_tree(json_object_get(method, "decision_tree"), metric, &parent);
    if (level)
        text_format(&groups, ";TopdownL%u", level);
    if (level > 1)
        text_format(&groups, ";%s_group", parent);
    return arena_string(&reader->tables->arena, text_string(&groups) + (groups.size > 0));
}

struct error *table_read_arm(struct table_reader *reader, json_t *document)
{
    struct tables *tables = reader->tables;
    json_t *events = json_object_get(document, "events"),
           *metrics = json_object_get(document, "metrics");
    json_t *groups = json_object_get(json_object_get(document, "groups"), "metrics"), *entry;
    const char *name;
    json_object_foreach(events, name, entry)
    {
        if (!json_object_get(entry, "code"))
            return error_new("event %s has no code", name);
        tables_add_event(tables, &(struct table_event){
                                     .alias = {table_lower_case(reader, name),
                                               arena_format(&tables->arena, "event=%#" PRIx64,
                                                            number_in(entry, "code")),
                                               "", 1},
                                     .topic = reader->topic,
                                     .description = table_keep(reader, entry, "title"),
                                     .long_description = table_keep(reader, entry, "description"),
                                     .has_fixed_counter = string_equals(name, "CPU_CYCLES")});
    }
    json_object_foreach(metrics, name, entry)
    {
        const char *unit = table_string(entry, "units");
        json_t *samples = json_array_get(json_object_get(entry, "sample_events"), 0);
        struct table_metric metric = {
            .name = arena_string(&tables->arena, name),
            .expression = table_keep(reader, entry, "formula"),
            .groups = groups_of(reader, document, name),
            .scale_unit = unit ? arena_format(&tables->arena, "1%s", unit) : NULL,
            .description = table_keep(reader, entry, "title"),
            .long_description = table_keep(reader, entry, "description"),
            .locate_with = json_is_string(samples)
                               ? arena_string(&tables->arena, json_string_value(samples))
                               : NULL};
        if (!metric.expression)
            return error_new("metric %s has no formula", name);
        tables_add_metric(tables, &metric);
    }
    json_object_foreach(groups, name, entry)
    {
        vec_push(&tables->group_descriptions,
                 {arena_string(&tables->arena, name), table_keep(reader, entry, "title")});
    }
    return NULL;
}
