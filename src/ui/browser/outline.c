#include "ui/browser/outline.h"

#include "base/sort.h"

#define INDENT 3

enum { CLOSED = 1, OPEN, OPEN_WHOLLY };

static void forget_histogram(struct outline *outline)
{
    chain_classes_free(&outline->classes);
    call_tree_builder_free(&outline->builder);
    vec_each (arena, &outline->tree_storage)
        arena_free(arena);
    vec_free(&outline->tree_storage);
    map_free(&outline->trees);
    vec_free(&outline->table.events);
    table_layout_free(&outline->layout);
}

void outline_show(struct outline *outline, const struct histogram *histogram, size_t index)
{
    forget_histogram(outline);
    const struct table *table = &histogram->tables.items[index];
    outline->histogram = histogram;
    outline->table.rows = table->rows;
    vec_each (member, &table->events)
        vec_push(&outline->table.events, *member);
    table_layout_init(&outline->layout, histogram, &outline->table, outline->style);
    chain_classes_init(&outline->classes, histogram->profile, outline->style->graph.key);
    outline->builder = (struct call_tree_builder){histogram, &outline->classes};
    outline->whole = table;
    outline_list(outline);
}

const struct site *outline_site(const struct outline_line *line)
{
    const struct site *branch = line->row->key.context->branch.from;
    return line->node ? line->node->sites[line->site] : branch ? branch : line->row->key.site;
}

static bool passes_zoom(const struct zoom *zoom, const struct row *row)
{
    const struct context *context = row->key.context;
    const struct site *site = outline_site(&(struct outline_line){row});
    return (!zoom->command || string_equals(context->name->final_text, zoom->command)) &&
           (!zoom->has_thread || context->thread->tid == zoom->tid) &&
           (!zoom->object || site->object == zoom->object) &&
           (!zoom->symbol || (site->symbol && strstr(site->symbol->name, zoom->symbol)));
}

/* A tree is grown when its row is first opened, and kept. */
static const struct call_node *tree_of(struct outline *outline, const struct row *row)
{
    union map_value *known = map_slot(&outline->trees, (uintptr_t)row, 0);
    if (!known->pointer) {
        u64 total = outline->whole->events.items[0].total.period;
        known->pointer =
            (void *)call_graph_build(&outline->builder, row, total, &outline->style->graph);
        vec_push(&outline->tree_storage, outline->builder.arena);
        outline->builder.arena = (struct arena){0};
    }
    return known->pointer;
}

static u64 extend_id(u64 id, struct text *name)
{
    id = hash_pair(id, hash_bytes(name->data, name->size));
    name->size = 0;
    return id;
}

/* Lists a line that can be opened, and returns its state. */
static u64 add_fold(struct outline *outline, struct outline_line line, u64 state_above)
{
    u64 state = map_get(&outline->choices, line.id, 0).number;
    state = state ? state : state_above == OPEN_WHOLLY ? OPEN_WHOLLY : CLOSED;
    line.sign = state == CLOSED ? '+' : '-';
    vec_push(&outline->lines, line);
    return state;
}

static void add_children(struct outline *outline, struct outline_line above,
                         const struct call_node *parent, u64 state_above)
{
    AUTO_TEXT name = {0};
    u64 limit = outline->style->graph.print_limit;
    for (size_t i = 0; i < (limit ? MIN(limit, parent->child_count) : parent->child_count); i++) {
        const struct call_node *node = &parent->children[i];
        site_format_name(&name, node->sites[0], true);
        struct outline_line line = {above.row, node, 0, above.depth + 1, extend_id(above.id, &name),
                                    ' '};
        if (node->site_count == 1 && !node->child_count) {
            vec_push(&outline->lines, line);
            continue;
        }
        /* A trunk that every chain shares opens with its row. */
        bool is_trunk = !parent->parent && parent->child_count == 1;
        if (is_trunk && state_above == OPEN && !map_get(&outline->choices, line.id, 0).number)
            map_slot(&outline->choices, line.id, 0)->number = OPEN;
        u64 state = add_fold(outline, line, state_above);
        if (state == CLOSED)
            continue;
        for (u32 site = 1; site < node->site_count; site++)
            vec_push(&outline->lines, {line.row, node, site, line.depth + 1, line.id + site, ' '});
        add_children(outline, line, node, state);
    }
}

static void add_row(struct outline *outline, const struct row *row, struct text *name)
{
    struct outline_line line = {row, .id = (uintptr_t)outline->table.events.items[0].event,
                                .sign = ' '};
    vec_each (column, outline->histogram->options.order)
        if ((*column)->format)
            (*column)->format(name, &row->key, &outline->histogram->options.style);
    line.id = extend_id(line.id, name);
    if (!row->chain_count) {
        vec_push(&outline->lines, line);
        return;
    }
    u64 state = add_fold(outline, line, outline->opens_all ? OPEN_WHOLLY : CLOSED);
    if (state != CLOSED)
        add_children(outline, line, tree_of(outline, row), state);
}

static void settle_totals(struct outline *outline)
{
    for (size_t member = 0; member < outline->table.events.count; member++) {
        struct tally left = {0};
        vec_each (row, &outline->table.rows)
            if (outline->zoom.is_relative && passes_zoom(&outline->zoom, row))
                tally_add(&left, (struct tally){row->values[member][VALUE_PERIOD],
                                                row->values[member][VALUE_SAMPLES]});
        outline->table.events.items[member].total =
            left.samples ? left : outline->whole->events.items[member].total;
    }
}

void outline_list(struct outline *outline)
{
    AUTO_TEXT name = {0};
    settle_totals(outline);
    outline->lines.count = 0;
    u64 total = outline->table.events.items[0].total.period;
    size_t member =
        outline->ranking_member < outline->table.events.count ? outline->ranking_member : 0;
    enum value value = outline->histogram->options.children ? VALUE_CHILDREN : VALUE_OVERHEAD;
    AUTO_VEC keyed_vec rows = {0};
    AUTO_VEC keyed_vec scratch = {0};
    vec_each (row, &outline->table.rows)
        if (passes_zoom(&outline->zoom, row) &&
            (float)percent_of(row_weight(outline->histogram, row), total) >=
                (float)outline->zoom.percent_limit)
            vec_push(&rows, {member ? ~row->values[member][value] : 0, .pointer = row});
    sort_keyed(&rows, &scratch);
    vec_each (row, &rows)
        add_row(outline, row->pointer, &name);
}

void outline_toggle(struct outline *outline, size_t index, bool wholly)
{
    const struct outline_line *line = &outline->lines.items[index];
    if (line->sign == ' ')
        return;
    map_slot(&outline->choices, line->id, 0)->number = line->sign == '-' ? CLOSED
                                                       : wholly          ? OPEN_WHOLLY
                                                                         : OPEN;
    outline_list(outline);
}

void outline_open_all(struct outline *outline, bool opens)
{
    map_free(&outline->choices);
    outline->opens_all = opens;
    outline_list(outline);
}

static double format_frame(const struct outline *outline, const struct outline_line *line,
                           struct text *out)
{
    const struct graph_style *graph = &outline->style->graph;
    const struct call_node *node = line->node, *parent = node->parent;
    u64 whole = graph->form != GRAPH_FRACTAL ? outline->table.events.items[0].total.period
                : parent->parent             ? parent->total.period - parent->self.period
                                             : row_weight(outline->histogram, line->row);
    text_repeat(out, ' ', (size_t)line->depth * INDENT);
    text_format(out, "%c ", line->sign);
    if (!line->site) {
        call_graph_value(out, graph, node->total, whole);
        text_char(out, ' ');
    }
    const struct site *site = outline_site(line);
    site_format_name(out, site, graph->key != CHAIN_BY_FUNCTION);
    if (outline->histogram->profile->options.details & DETAIL_HISTORY) {
        struct branch_describer describer = {0};
        branch_history_describe(&describer, &outline->builder, line->row, node, line->site, out);
        vec_free(&describer.chains);
    }
    if (outline->shows_objects)
        text_format(out, "  %s", site->object ? site->object->name : "[unknown]");
    return percent_of(node->total.period, whole);
}

double outline_format(const struct outline *outline, size_t index, struct text *out)
{
    const struct outline_line *line = &outline->lines.items[index];
    if (line->node)
        return format_frame(outline, line, out);
    size_t start = out->size;
    table_layout_row(&outline->layout, line->row, out);
    out->data[start] = line->sign;
    return percent_of(row_weight(outline->histogram, line->row),
                      outline->table.events.items[0].total.period);
}

void outline_free(struct outline *outline)
{
    forget_histogram(outline);
    map_free(&outline->choices);
    vec_free(&outline->lines);
    free(outline->zoom.command);
    free(outline->zoom.symbol);
}
