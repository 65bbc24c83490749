/* --metric-only: a column for each figure, and a line for each place. */
#include "ui/count_text.h"

#include <math.h>

#define COLUMN_WIDTH 20
#define STALLS_LABEL "stalled cycles per insn"

static void relabel(struct figure *figure, char *label)
{
    free(figure->label);
    figure->label = label;
}

static bool counts_stalls(const struct tally *tally)
{
    vec_each (event, &tally->events)
        if (event->type == PERF_TYPE_HARDWARE && !event->is_unsupported &&
            ((u32)event->config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
             (u32)event->config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND))
            return true;
    return false;
}

static void add_ratios(figure_list *figures, const struct tally *tally, u32 index, u32 place)
{
    const struct tally_event *event = &tally->events.items[index];
    size_t first = figures->count;
    figures_add_ratios(figures, tally, index, place);
    if (figures->count == first)
        return;
    struct figure *figure = &figures->items[first];
    if (figure->is_rate)
        return free(figures->items[--figures->count].label);
    figure->is_blank |= !cell_was_counted(tally_line(tally, index, place));
    /* The columns must be the same on every line. */
    bool lacks_stalls = figures->count == first + 1 &&
                        string_equals(figure->label, "insn per cycle") && counts_stalls(tally);
    if (string_starts(figure->label, "of all"))
        relabel(figure, alloc_format("%s %s", event->name, figure->label));
    if (lacks_stalls)
        vec_push(figures, {alloc_string(STALLS_LABEL), .is_blank = true});
}

static void gather(const struct count_printer *printer, u32 place, figure_list *figures)
{
    const struct tally *tally = printer->tally;
    bool only_metrics = false, several_pmus = false;
    vec_each (metric, printer->metrics) {
        only_metrics |= !metric->is_default;
        several_pmus |= !table_same_pmu(metric->pmu, printer->metrics->items[0].pmu);
    }
    for (u32 i = 0; !only_metrics && i < tally->events.count; i++)
        if (tally->events.items[i].head == i && !tally->events.items[i].is_hidden)
            add_ratios(figures, tally, i, place);
    vec_each (metric, printer->metrics) {
        figures_add_metric(figures, tally, metric, place);
        if (several_pmus && metric->pmu)
            relabel(vec_last(figures),
                    alloc_format("%s%s%s/%s", metric->unit ? metric->unit : "",
                                 metric->unit ? "  " : "", metric->pmu, metric->definition->name));
    }
}

void count_text_column_titles(struct count_printer *printer)
{
    const struct tally *tally = printer->tally;
    const struct count_style *style = &printer->style;
    const struct breakdown_name *breakdown = &breakdown_names[tally->breakdown];
    struct text *out = &printer->out;
    if (style->form == COUNTS_JSON)
        return;
    if (style->form == COUNTS_FOR_PEOPLE) {
        text_repeat(out, ' ', 1 + (size_t)(tally->time ? 0 : breakdown->width));
    } else {
        const char *titles[] = {tally->time ? "time" : "", breakdown->title,
                                tally->breakdown > BY_THREAD ? "cpus" : "",
                                tally->places.items[0].cgroup ? "cgroup" : ""};
        for (size_t i = 0; i < COUNT_OF(titles); i++)
            text_format(out, "%s%s", titles[i], *titles[i] ? style->separator : "");
    }
    CLEANUP(figures_free) figure_list figures = {0};
    gather(printer, 0, &figures);
    vec_each (figure, &figures) {
        count_text_name(printer, figure->label, COLUMN_WIDTH);
        text_add(out, style->separator);
    }
    text_char(out, '\n');
}

static void add_column(struct count_printer *printer, struct figure *figure, bool *is_first)
{
    struct text *out = &printer->out;
    if (printer->style.form == COUNTS_JSON) {
        if (figure->is_blank || !isfinite(figure->value))
            return;
        text_add(out, *is_first ? "\"" : ", \"");
        count_text_name(printer, figure->label, 0);
        text_add(out, "\" : \"");
        count_text_figure(printer, figure);
        text_char(out, '"');
        *is_first = false;
        return;
    }
    int width = MAX(COLUMN_WIDTH, (int)MIN(strlen(figure->label), 200));
    if (printer->style.form == COUNTS_FOR_PEOPLE && figure->is_blank) {
        text_repeat(out, ' ', (size_t)width);
    } else {
        figure->width = figure->is_blank ? 0 : width - (int)strlen(figure->suffix);
        count_text_figure(printer, figure);
    }
    text_add(out, printer->style.separator);
}

void count_text_columns(struct count_printer *printer)
{
    const struct tally *tally = printer->tally;
    struct text *out = &printer->out;
    bool is_json = printer->style.form == COUNTS_JSON;
    for (u32 place = 0; place < tally->places.count; place++) {
        u32 parts = 0;
        bool is_idle = true, is_first = true;
        for (u32 event = 0; event < tally->events.count; event++) {
            parts = MAX(parts, tally_slot(tally, event, place)->parts);
            is_idle &= !tally_slot(tally, event, place)->value;
        }
        if (is_idle && tally->has_every_thread)
            continue;
        count_text_prefix(printer, NULL, place, parts);
        if (tally->places.items[place].cgroup) {
            text_add(out, is_json ? "\"cgroup\" : \"" : "");
            count_text_name(printer, tally->places.items[place].cgroup, 0);
            text_add(out, is_json ? "\", " : printer->style.separator);
        }
        CLEANUP(figures_free) figure_list figures = {0};
        gather(printer, place, &figures);
        vec_each (figure, &figures)
            add_column(printer, figure, &is_first);
        text_add(out, !is_json ? "\n" : is_first ? "\"metric-value\" : \"none\"}\n" : "}\n");
    }
}
