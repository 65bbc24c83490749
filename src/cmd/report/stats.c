/* report --stats */
#include "cmd/report/report.h"
#include "ui/output.h"

static void ignore_sample(UNUSED struct worker *worker,
                          UNUSED const struct observation *observation)
{
}

static void print_count(struct text *out, const char *name, u64 count)
{
    text_format(out, "%20s events: %10" PRIu64, name, count);
}

struct error *report_print_stats(struct analysis *analysis, const struct report_settings *settings)
{
    TRY(analysis_run(analysis, &(struct consumer){.sample = ignore_sample}));
    struct census *census = &analysis->session->census;
    bool skips_empty = choice_or(settings->skip_empty, true);
    AUTO_TEXT out = {0};
    text_add(&out, "\nAggregated stats:\n");
    print_count(&out, "TOTAL", census->total_records);
    text_char(&out, '\n');
    for (u32 type = 1; type < RECORD_TYPE_LIMIT; type++) {
        u64 count = census->records[type];
        if (!record_type_name(type) || (!count && skips_empty))
            continue;
        print_count(&out, record_type_name(type), count);
        if (count)
            text_format(&out, "  (%4.1f%%)", percent_of(count, census->total_records));
        text_char(&out, '\n');
    }
    vec_each (event, &analysis->session->recording->events) {
        const struct event_census *counts = census_of_event(census, *event);
        if (!counts->samples && !counts->lost && skips_empty)
            continue;
        text_format(&out, "%s stats:\n", (*event)->name);
        if (counts->samples || !skips_empty) {
            print_count(&out, "SAMPLE", counts->samples);
            text_char(&out, '\n');
        }
        if (counts->lost) {
            print_count(&out, "LOST_SAMPLES", counts->lost);
            text_char(&out, '\n');
        }
    }
    return output_flush(&out);
}
