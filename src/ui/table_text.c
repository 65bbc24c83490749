#include "ui/table_text.h"

#include "base/pipeline.h"
#include "ui/output.h"

#define UNRESOLVED_WIDTH 16
#define NANOSECOND_WIDTH 16
#define SLICE_COST 4096 /* in rows, or chains under them */

struct slice {
    size_t first, end;
    struct text text;
};

struct printer {
    const struct histogram *histogram;
    const struct table *table;
    const struct table_style *style;
    size_t *widths; /* of each column; of one event's figure in a value column */
    size_t shown_events;
    size_t next_row;
    struct slice *slices;
    struct call_tree_builder *builders;
    struct error *error;
};

static bool shows_event(const struct printer *printer, size_t member)
{
    return printer->style->shows_empty_events || printer->table->events.items[member].total.samples;
}

static const char *header_of(const struct printer *printer, const struct column *column)
{
    return column->value == VALUE_OVERHEAD && printer->style->calls_overhead_self ? "Self"
                                                                                  : column->header;
}

/* perf sizes these two columns by the objects that it can read, and cuts the names of others. */
static bool may_be_cut(const struct column *column, const struct row *row)
{
    const struct context_branch *branch = &row->key.context->branch;
    const struct site *site = string_equals(column->name, "dso_from") ? branch->from
                              : string_equals(column->name, "dso_to") ? branch->to
                                                                      : NULL;
    return site && site->object && site->object->recorded.kind == OBJECT_FILE &&
           !object_image(site->object);
}

static size_t measure_keys(const struct printer *printer, const struct column *column)
{
    static const char suffix[] = " (inlined)";
    bool is_dso = string_equals(column->name, "dso"),
         is_symbol = string_equals(column->name, "symbol");
    bool has_symbols = column_list_has(printer->histogram->options.order, "symbol");
    size_t width = MAX(strlen(column->header), column->least_width);
    if (column->details & DETAIL_TIME && printer->histogram->options.style.nanoseconds)
        width = NANOSECOND_WIDTH;
    AUTO_TEXT cell = {0};
    vec_each (row, &printer->table->rows) {
        const struct symbol *symbol = row->key.site->symbol;
        cell.size = 0;
        if (!(column->details & DETAIL_BRANCH) || !may_be_cut(column, row))
            column->format(&cell, &row->key, &printer->histogram->options.style);
        /* perf's widths have these two quirks, and scripts cut columns by them. */
        if (is_symbol && symbol && symbol->container)
            cell.size -= strlen(suffix);
        if (is_symbol && !symbol)
            cell.size = MAX(cell.size, UNRESOLVED_WIDTH + 6);
        width = MAX(width, is_dso && has_symbols && !symbol ? MAX(cell.size, UNRESOLVED_WIDTH)
                                                            : cell.size);
    }
    return width;
}

static size_t chosen_width(const struct printer *printer, size_t index)
{
    const int_vec *widths = printer->style->widths;
    return index < widths->count ? (size_t)widths->items[index] : 0;
}

static void measure(struct printer *printer)
{
    const column_list *columns = printer->style->columns;
    for (size_t member = 0; member < printer->table->events.count; member++)
        printer->shown_events += shows_event(printer, member);
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = columns->items[i];
        printer->widths[i] = chosen_width(printer, i) ? chosen_width(printer, i)
                             : column->value          ? column->least_width
                                                      : measure_keys(printer, column);
    }
}

static void print_headings(const struct printer *printer, struct text *out)
{
    const struct table_style *style = printer->style;
    AUTO_TEXT dots = {0};
    text_add(out, "# ");
    for (size_t i = 0; i < style->columns->count; i++) {
        const struct column *column = style->columns->items[i];
        const char *header = header_of(printer, column);
        size_t width = printer->widths[i];
        if (column->value)
            width = MAX(width * printer->shown_events, strlen(header));
        if (i)
            text_add(out, style->separator ? style->separator : "  ");
        text_format(out, column->value ? "%*.*s" : "%-*.*s", (int)width, (int)width, header);
        text_add(&dots, i ? "  " : "# ");
        text_repeat(&dots, '.', width);
    }
    text_char(out, '\n');
    if (!style->separator)
        text_format(out, "%s\n#\n", text_string(&dots));
}

static void print_values(const struct printer *printer, const struct row *row, enum value value,
                         int width, struct text *out)
{
    for (size_t member = 0; member < printer->table->events.count; member++) {
        u64 figure = row->values[member][value];
        if (!shows_event(printer, member))
            continue;
        if (value == VALUE_SAMPLES || value == VALUE_PERIOD)
            text_format(out, " %*" PRIu64, width - 1, figure);
        else
            text_format(out, " %*.2f%%", MAX(width - 2, 1),
                        percent_of(figure, printer->table->events.items[member].total.period));
    }
}

static void print_key(const struct printer *printer, const struct row *row, size_t index,
                      struct text *out)
{
    const struct table_style *style = printer->style;
    const struct column *column = style->columns->items[index];
    size_t start = out->size;
    column->format(out, &row->key, &printer->histogram->options.style);
    if (chosen_width(printer, index) || column->details & DETAIL_BRANCH)
        out->size = MIN(out->size, start + printer->widths[index]);
    for (size_t at = start; style->separator && at < out->size; at++)
        if (out->data[at] == *style->separator)
            out->data[at] = '.';
    /* perf leaves the last column ragged, unless its own format pads it. */
    if (index + 1 < style->columns->count ||
        !(column->details &
          (DETAIL_SYMBOL | DETAIL_LINE | DETAIL_FILE | DETAIL_TRACE | DETAIL_TIME)))
        text_pad(out, start, printer->widths[index]);
}

static void print_row(const struct printer *printer, const struct row *row, struct text *out)
{
    const struct table_style *style = printer->style;
    for (size_t i = 0; i < style->columns->count; i++) {
        if (i || !style->separator)
            text_add(out, style->separator ? style->separator : "  ");
        enum value value = style->columns->items[i]->value;
        size_t start = out->size;
        if (value)
            print_values(printer, row, value, style->separator ? 1 : (int)printer->widths[i], out);
        else
            print_key(printer, row, i, out);
        if (value && i + 1 < style->columns->count)
            text_pad(out, start, printer->widths[i] * printer->shown_events);
    }
    text_char(out, '\n');
}

static bool cut_slice(void *context, unsigned slot)
{
    struct printer *printer = context;
    struct slice *slice = &printer->slices[slot];
    slice->first = printer->next_row;
    for (size_t cost = 0; printer->next_row < printer->table->rows.count && cost < SLICE_COST;)
        cost += 1 + printer->table->rows.items[printer->next_row++].chain_count;
    slice->end = printer->next_row;
    return slice->first < slice->end;
}

static void render_slice(void *context, unsigned worker, unsigned slot)
{
    struct printer *printer = context;
    struct slice *slice = &printer->slices[slot];
    struct text text = {slice->text.data, 0, slice->text.capacity};
    u64 total = printer->table->events.items[0].total.period;
    for (size_t i = slice->first; i < slice->end; i++) {
        const struct row *row = &printer->table->rows.items[i];
        if ((float)percent_of(row_weight(printer->histogram, row), total) <
            (float)printer->style->percent_limit)
            continue;
        print_row(printer, row, &text);
        if (row->chain_count)
            call_graph_print(&text, &printer->builders[worker], row, total, &printer->style->graph);
    }
    text_escape_from(&text, 0);
    slice->text = text;
}

static bool write_slice(void *context, unsigned slot)
{
    struct printer *printer = context;
    printer->error = output_verbatim(text_span(&printer->slices[slot].text));
    return !printer->error;
}

struct error *table_print(const struct histogram *histogram, const struct table *table,
                          const struct chain_classes *classes, const struct table_style *style)
{
    unsigned slot_count = pipeline_slot_count(style->workers);
    AUTO_FREE size_t *widths = alloc_array(size_t, style->columns->count + 1);
    AUTO_FREE struct slice *slices = alloc_array(struct slice, slot_count);
    AUTO_FREE struct call_tree_builder *builders =
        alloc_array(struct call_tree_builder, style->workers);
    struct printer printer = {histogram,           table, style, widths, .slices = slices,
                              .builders = builders};
    AUTO_TEXT headings = {0};
    measure(&printer);
    if (!style->quiet)
        print_headings(&printer, &headings);
    TRY(output_flush(&headings));

    for (unsigned i = 0; i < style->workers; i++)
        builders[i] = (struct call_tree_builder){histogram, classes};
    pipeline_run(
        &(struct pipeline){&printer, style->workers, cut_slice, render_slice, write_slice});
    for (unsigned i = 0; i < style->workers; i++)
        call_tree_builder_free(&builders[i]);
    for (unsigned i = 0; i < slot_count; i++)
        text_free(&slices[i].text);
    return printer.error;
}
