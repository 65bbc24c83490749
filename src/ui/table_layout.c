#include "ui/table_layout.h"

#include "ui/color.h"

#define UNRESOLVED_WIDTH 16
#define NANOSECOND_WIDTH 16

static bool shows_event(const struct table_layout *layout, size_t member)
{
    return layout->style->shows_empty_events || layout->table->events.items[member].total.samples;
}

static const char *header_of(const struct table_layout *layout, const struct column *column)
{
    return column->value == VALUE_OVERHEAD && layout->style->calls_overhead_self ? "Self"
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

static size_t measure_keys(const struct table_layout *layout, const struct column *column)
{
    static const char suffix[] = " (inlined)";
    bool is_dso = string_equals(column->name, "dso"),
         is_symbol = string_equals(column->name, "symbol");
    bool has_symbols = column_list_has(layout->histogram->options.order, "symbol");
    size_t width = MAX(strlen(column->header), column->least_width);
    if (column->details & DETAIL_TIME && layout->histogram->options.style.nanoseconds)
        width = NANOSECOND_WIDTH;
    AUTO_TEXT cell = {0};
    vec_each (row, &layout->table->rows) {
        const struct symbol *symbol = row->key.site->symbol;
        cell.size = 0;
        if (!(column->details & DETAIL_BRANCH) || !may_be_cut(column, row))
            column->format(&cell, &row->key, &layout->histogram->options.style);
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

static size_t chosen_width(const struct table_layout *layout, size_t index)
{
    const int_vec *widths = layout->style->widths;
    return index < widths->count ? (size_t)widths->items[index] : 0;
}

void table_layout_init(struct table_layout *layout, const struct histogram *histogram,
                       const struct table *table, const struct table_style *style)
{
    const column_list *columns = style->columns;
    *layout =
        (struct table_layout){histogram, table, style, alloc_array(size_t, columns->count + 1)};
    for (size_t member = 0; member < layout->table->events.count; member++)
        layout->shown_events += shows_event(layout, member);
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = columns->items[i];
        layout->widths[i] = chosen_width(layout, i) ? chosen_width(layout, i)
                            : column->value         ? column->least_width
                                                    : measure_keys(layout, column);
    }
}

void table_layout_free(struct table_layout *layout)
{
    free(layout->widths);
    layout->widths = NULL;
}

void table_layout_headings(const struct table_layout *layout, struct text *out)
{
    const struct table_style *style = layout->style;
    AUTO_TEXT dots = {0};
    text_add(out, "# ");
    for (size_t i = 0; i < style->columns->count; i++) {
        const struct column *column = style->columns->items[i];
        const char *header = header_of(layout, column);
        size_t width = layout->widths[i];
        if (column->value)
            width = MAX(width * layout->shown_events, strlen(header));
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

/* Returns how many of the bytes are colours, which take no room. */
static size_t print_values(const struct table_layout *layout, const struct row *row,
                           enum value value, int width, struct text *out)
{
    size_t unseen = 0;
    for (size_t member = 0; member < layout->table->events.count; member++) {
        u64 figure = row->values[member][value];
        if (!shows_event(layout, member))
            continue;
        if (value == VALUE_SAMPLES || value == VALUE_PERIOD) {
            text_format(out, " %*" PRIu64, width - 1, figure);
            continue;
        }
        size_t start = out->size;
        double percent = percent_of(figure, layout->table->events.items[member].total.period);
        text_char(out, ' ');
        text_percent(out, percent, MAX(width - 2, 1));
        if (layout->style->graph.has_color)
            unseen += text_color_from(out, start, percent_color(percent));
    }
    return unseen;
}

static void print_key(const struct table_layout *layout, const struct row *row, size_t index,
                      struct text *out)
{
    const struct table_style *style = layout->style;
    const struct column *column = style->columns->items[index];
    size_t start = out->size;
    column->format(out, &row->key, &layout->histogram->options.style);
    if (chosen_width(layout, index) || column->details & DETAIL_BRANCH)
        out->size = MIN(out->size, start + layout->widths[index]);
    for (size_t at = start; style->separator && at < out->size; at++)
        if (out->data[at] == *style->separator)
            out->data[at] = '.';
    /* perf leaves the last column ragged, unless its own format pads it. */
    if (index + 1 < style->columns->count ||
        !(column->details &
          (DETAIL_SYMBOL | DETAIL_LINE | DETAIL_FILE | DETAIL_TRACE | DETAIL_TIME)))
        text_pad(out, start, layout->widths[index]);
    text_escape_from(out, start);
}

void table_layout_row(const struct table_layout *layout, const struct row *row, struct text *out)
{
    const struct table_style *style = layout->style;
    for (size_t i = 0; i < style->columns->count; i++) {
        if (i || !style->separator)
            text_add(out, style->separator ? style->separator : "  ");
        enum value value = style->columns->items[i]->value;
        size_t start = out->size;
        if (value)
            start += print_values(layout, row, value, style->separator ? 1 : (int)layout->widths[i],
                                  out);
        else
            print_key(layout, row, i, out);
        if (value && i + 1 < style->columns->count)
            text_pad(out, start, layout->widths[i] * layout->shown_events);
    }
}

static void describe_events(const struct table *table, const struct table_style *style,
                            struct text *out)
{
    const struct event *leader = table->events.items[0].event;
    if (table->events.count == 1) {
        text_format(out, "event%s '%s'", leader->group_size > 1 ? "s" : "", leader->name);
        return;
    }
    bool is_forced = leader->group_size != table->events.count;
    text_add(out, "events '");
    if (!is_forced)
        text_format(out, "%s { ", leader->group_name ? leader->group_name : "anon group");
    size_t start = out->size;
    vec_each (member, &table->events)
        if (member->total.samples || style->shows_empty_events)
            text_format(out, "%s%s", out->size > start ? ", " : "", member->event->name);
    text_add(out, is_forced ? "'" : " }'");
}

struct tally table_total(const struct table *table)
{
    struct tally total = {0};
    vec_each (member, &table->events)
        tally_add(&total, member->total);
    return total;
}

void table_describe(const struct table *table, const struct table_style *style, struct text *out)
{
    u64 samples = table_total(table).samples;
    const char *unit = " KMG";
    for (; samples > 1000 && unit[1]; unit++)
        samples /= 1000;
    text_format(out, "Samples: %" PRIu64 "%c of ", samples, *unit);
    describe_events(table, style, out);
}
