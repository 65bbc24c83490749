/* Tables in each JSON format, and the expressions in them. Other input is one expression. */
#include "fuzz.h"
#include "metric/formula.h"
#include "pmu/cpu_id.h"
#include "pmu/table_formats.h"

static struct error *literal(UNUSED void *context, UNUSED const char *pmu, const char *name,
                             double *value)
{
    *value = (double)(strlen(name) % 2);
    return NULL;
}

static bool has_event(UNUSED void *context, UNUSED const char *pmu, const char *name)
{
    return strlen(name) % 2;
}

static void run(const struct tables *tables, const char *expression)
{
    CLEANUP(formula_free) struct formula formula = {0};
    u32 result;
    if (!expression ||
        !error_discard(formula_add(&formula, expression, NULL, tables,
                                   &(struct machine_facts){NULL, literal, has_event}, &result)))
        return;
    check(result < formula.steps.count);
    AUTO_FREE struct formula_input *inputs =
        alloc_array(struct formula_input, formula.events.count + 1);
    AUTO_FREE double *values = alloc_array(double, formula.steps.count);
    formula_run(&formula, inputs, values);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    AUTO_FREE char *text = alloc_substring((const char *)data, size);
    struct table_reader reader = {tables_new("GenuineIntel-6-55-4"), .topic = ""};
    json_auto_t *document = json_loads(text, 0, NULL);
    if (document) {
        table_read_standard(&reader, document);
        error_free(table_read(&reader, document));
    }
    run(reader.tables, text);
    cpu_id_matches(text, reader.tables->cpu_id);
    vec_each (metric, &reader.tables->metrics) {
        run(reader.tables, (*metric)->expression);
        run(reader.tables, (*metric)->threshold);
    }
    json_decref(reader.standard);
    json_decref(reader.latencies);
    tables_free(reader.tables);
    return 0;
}
