/* One annotated function, with jumps and calls to follow. */
#include "ui/annotation_text.h"
#include "ui/browser/state.h"

static const char keys[] = "UP DOWN PGUP PGDN SPACE HOME END   Move\n"
                           "< >             Scroll sideways\n"
                           "ENTER RIGHT     Follow the jump or the call; at a return, go back\n"
                           "q ESC LEFT      Go back\n"
                           "H               The hottest instruction\n"
                           "TAB SHIFT+TAB   The next or the previous instruction by heat\n"
                           "/ ?             Search forwards or backwards\n"
                           "n               Search again\n"
                           "s               Show or hide the source\n"
                           "k               Show or hide line numbers\n"
                           "j               Show or hide the jump's line\n"
                           "o               Addresses and whole operands, or offsets\n"
                           "t               Percentages, periods or samples\n"
                           "p               Percentages of the function, or of everything\n"
                           "b               Percentages by period, or by samples\n";

struct code_view {
    struct browser *browser;
    struct annotator *annotator;
    struct annotation annotation;
    struct annotation_style style;
    VEC(const struct annotation_line *) shown;
    struct list list;
    struct text wanted, message;
    bool hides_source, hides_numbers, hides_jump, is_verbose, searches_back;
};

static const struct annotation_line *current(const struct code_view *view)
{
    return view->shown.items[view->list.cursor];
}

static double heat(const struct code_view *view, const struct annotation_line *line)
{
    return annotation_highest_percent(&view->annotation, line, &view->style);
}

/* To the line, or to the next that is shown. */
static void go_to(struct code_view *view, const struct annotation_line *line)
{
    size_t index = 0;
    while (index + 1 < view->shown.count && view->shown.items[index] < line)
        index++;
    list_go(&view->list, index);
}

static void list_lines(struct code_view *view)
{
    view->shown.count = 0;
    vec_each (line, &view->annotation.lines)
        if (line->kind == LINE_INSTRUCTION || !view->hides_source)
            vec_push(&view->shown, line);
    view->list.count = view->shown.count;
}

static const char *pick(const struct code_view *view, const char *drawn, const char *plain)
{
    return view->browser->screen.is_utf8 ? drawn : plain;
}

/* The line that joins the jump under the cursor to its target. */
static const char *jump_part(const struct code_view *view, const struct annotation_line *line)
{
    const struct annotation_line *from = current(view), *to = from->jumps_to;
    if (!to || view->hides_jump || line < MIN(from, to) || line > MAX(from, to))
        return "   ";
    if (line == to)
        return to < from ? pick(view, "┌─→", "+->") : pick(view, "└─→", "+->");
    if (line == from)
        return to < from ? pick(view, "└──", "+--") : pick(view, "┌──", "+--");
    return pick(view, "│  ", "|  ");
}

static void format_instruction(const struct code_view *view, const struct annotation_line *line,
                               struct text *out)
{
    if (view->is_verbose)
        text_format(out, "%12" PRIx64 ": ", view->annotation.address + line->offset);
    else if (line->jump_sources)
        text_format(out, "%5" PRIx64 ": ", line->offset);
    else
        text_repeat(out, ' ', 7);
    text_add(out, line->jumps_to
                      ? line->jumps_to > line ? pick(view, "↓ ", "v ") : pick(view, "↑ ", "^ ")
                  : line->flow == INSTRUCTION_RETURN ? pick(view, "← ", "< ")
                  : line->target                     ? pick(view, "→ ", "> ")
                                                     : "  ");
    if (view->style.shows_bytes)
        annotation_print_bytes(out, line);
    text_format(out, "%-6s ", line->text);
    (view->is_verbose ? annotation_format_operands : annotation_format_short_operands)(out, line);
}

static enum look format_line(void *context, size_t index, struct text *out)
{
    const struct code_view *view = context;
    const struct annotation_line *line = view->shown.items[index];
    if (line->counts)
        annotation_print_figures(out, &view->annotation, line, &view->style);
    text_pad(out, 0, annotation_columns_width(&view->style));
    if (view->annotation.speed.instructions_per_cycle > 0)
        annotation_print_speed(out, line->branches);
    text_add(out, pick(view, "│", "|"));
    text_add(out, jump_part(view, line));
    if (line->kind == LINE_INSTRUCTION) {
        format_instruction(view, line, out);
        return look_of_percent(heat(view, line));
    }
    if (line->kind == LINE_SOURCE && !view->hides_numbers)
        text_unsigned(out, line->source.line, -6);
    text_add(out, line->text);
    return LOOK_SOURCE;
}

static bool is_hotter(const struct code_view *view, const struct annotation_line *a,
                      const struct annotation_line *b)
{
    return heat(view, a) != heat(view, b) ? heat(view, a) > heat(view, b) : a < b;
}

/* The next in the order of heat after `from`, or with NULL the first. Goes round at the end. */
static void go_by_heat(struct code_view *view, const struct annotation_line *from, bool backwards)
{
    const struct annotation_line *best = NULL;
    vec_each (line, &view->annotation.lines)
        if (heat(view, line) > 0 && line != from &&
            (!from || is_hotter(view, from, line) != backwards) &&
            (!best || is_hotter(view, line, best) != backwards))
            best = line;
    if (best)
        go_to(view, best);
    else if (from)
        go_by_heat(view, NULL, backwards);
}

static void search(struct code_view *view, int key)
{
    if (key != 'n' && !screen_ask(&view->browser->screen, "Search for: ", &view->wanted))
        return;
    view->searches_back = key == 'n' ? view->searches_back : key == '?';
    AUTO_TEXT text = {0};
    size_t count = view->shown.count;
    for (size_t step = 1; view->wanted.size && step <= count; step++) {
        size_t index = (view->list.cursor + (view->searches_back ? count - step : step)) % count;
        text.size = 0;
        format_line(view, index, &text);
        if (strstr(text_string(&text), text_string(&view->wanted)))
            return list_go(&view->list, index);
    }
    text_add(&view->message, "Not found");
}

static void show_function(const struct code_view *from, const struct function_place *place,
                          struct text *complaint);

static void follow(struct code_view *view)
{
    const struct annotation_line *line = current(view);
    if (line->jumps_to)
        go_to(view, line->jumps_to);
    else if (line->target && line->target->place.symbol)
        show_function(view, &line->target->place, &view->message);
    else
        text_add(&view->message,
                 "Only a direct jump or a call of a known function can be followed");
}

static void change_figures(struct annotation_style *style, int key)
{
    if (key != 't') {
        style->percent_type ^= key == 'p' ? GLOBAL_PERIOD : LOCAL_HITS;
        return;
    }
    bool showed_percent = !style->shows_period && !style->shows_samples;
    style->shows_samples = style->shows_period;
    style->shows_period = showed_percent;
}

/* Returns false when the user goes back. */
static bool take_key(struct code_view *view, int key)
{
    const struct annotation_line *line = current(view);
    bool follows = key == PRESS_ENTER || key == PRESS_RIGHT;
    view->message.size = 0;
    if (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_LEAVE ||
        (follows && line->flow == INSTRUCTION_RETURN))
        return false;
    if (follows) {
        follow(view);
    } else if (key == 'H' || key == PRESS_TAB || key == PRESS_BACK_TAB) {
        go_by_heat(view, key == 'H' ? NULL : line, key == PRESS_BACK_TAB);
    } else if (key == '/' || key == '?' || key == 'n') {
        search(view, key);
    } else if (key == 't' || key == 'p' || key == 'b') {
        change_figures(&view->style, key);
    } else if (key == 'h' || key == PRESS_HELP) {
        list_show_text(&view->browser->screen, "Keys", keys);
    } else if (key == 's') {
        view->hides_source ^= true;
        list_lines(view);
        go_to(view, line);
    } else {
        view->hides_numbers ^= key == 'k';
        view->hides_jump ^= key == 'j';
        view->is_verbose ^= key == 'o';
        list_move(&view->list, key);
    }
    return true;
}

static void draw(struct code_view *view)
{
    const struct function_place *function = &view->annotation.function;
    AUTO_TEXT line = {0};
    text_format(&line, "%s  %s [Percent: %s]", function->symbol->name,
                function->object->recorded.path, percent_type_name(view->style.percent_type));
    screen_put(0, text_string(&line), 0, LOOK_BAR, false);
    line.size = 0;
    text_aligned(&line, annotation_column_title(&view->style),
                 -(int)annotation_columns_width(&view->style));
    text_add(&line, view->annotation.speed.instructions_per_cycle > 0 ? "  IPC  Cycle" : "");
    screen_put(1, text_string(&line), view->list.skipped_columns, LOOK_HEADING, false);
    list_draw(&view->list);
    screen_put(screen_height() - 1,
               view->message.size ? text_string(&view->message) : "h keys, ESC back", 0, LOOK_BAR,
               false);
}

static void show_function(const struct code_view *from, const struct function_place *place,
                          struct text *complaint)
{
    struct code_view view = {from->browser, from->annotator, .style = from->style,
                             .list = {format_line, &view, .first_row = 2},
                             .hides_source = from->hides_source};
    struct error *error = annotation_build(&view.annotation, view.annotator, place);
    list_lines(&view);
    if (error || !view.shown.count) {
        text_format(complaint, "Cannot annotate %s: %s", place->symbol->name,
                    error ? error->message : "it has no code");
    } else {
        go_by_heat(&view, NULL, false);
        do
            draw(&view);
        while (take_key(&view, screen_key(&view.browser->screen, -1)));
    }
    error_free(error);
    annotation_free(&view.annotation);
    vec_free(&view.shown);
    text_free(&view.wanted);
    text_free(&view.message);
}

void browser_annotate(struct browser *browser, const struct site *site)
{
    const struct browser_feed *feed = browser->feed;
    const struct profile *profile = feed->histogram->profile;
    struct function_place place;
    if (!site->symbol)
        return text_add(&browser->message, "This line has no function to annotate");
    if (!code_hits_place(&profile->code, site->object, site->symbol, &place))
        return text_format(&browser->message, "%s has no samples of its own", site->symbol->name);
    struct event_columns columns = {0};
    vec_each (member, &browser->outline.table.events)
        if (member->total.samples || feed->style->shows_empty_events)
            vec_push(&columns.events, member->event);
    struct code_view start = {
        browser, annotator_new(profile, feed->annotation, feed->notices),
        .style = {&columns, feed->percent_type, .shows_bytes = feed->shows_bytes}};
    show_function(&start, &place, &browser->message);
    annotator_free(start.annotator);
    vec_free(&columns.events);
}
