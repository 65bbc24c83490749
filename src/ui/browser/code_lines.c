#include "ui/browser/code_lines.h"

static const char *pick(const struct code_view *view, const char *drawn, const char *plain)
{
    return view->viewer->screen->is_utf8 ? drawn : plain;
}

/* The line that joins the jump under the cursor to its target. */
static const char *jump_part(const struct code_view *view, const struct annotation_line *line)
{
    const struct annotation_line *from = code_current(view), *to = from->jumps_to;
    if (!to || view->viewer->hides_jump || line < MIN(from, to) || line > MAX(from, to))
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
    const struct code_viewer *viewer = view->viewer;
    if (viewer->shows_jump_counts && line->jump_sources)
        text_unsigned(out, line->jump_sources, 3);
    else if (viewer->shows_jump_counts)
        text_repeat(out, ' ', 3);
    if (viewer->is_verbose || viewer->shows_addresses)
        text_format(out, "%12" PRIx64 ": ", view->annotation.address + line->offset);
    else if (line->jump_sources || viewer->labels == LABEL_ALL ||
             (viewer->labels == LABEL_CALLS && line->flow == INSTRUCTION_CALL))
        text_format(out, "%5" PRIx64 ": ", line->offset);
    else
        text_repeat(out, ' ', 7);
    text_add(out, line->jumps_to
                      ? line->jumps_to > line ? pick(view, "↓ ", "v ") : pick(view, "↑ ", "^ ")
                  : line->flow == INSTRUCTION_RETURN ? pick(view, "← ", "< ")
                  : line->target                     ? pick(view, "→ ", "> ")
                                                     : "  ");
    if (view->viewer->style.shows_bytes)
        annotation_print_bytes(out, line);
    text_format(out, "%-6s ", line->text);
    (view->viewer->is_verbose ? annotation_format_operands
                              : annotation_format_short_operands)(out, line);
}

enum look code_format_line(void *context, size_t index, struct text *out)
{
    const struct code_view *view = context;
    const struct annotation_line *line = view->shown.items[index];
    if (line->counts)
        annotation_print_figures(out, &view->annotation, line, &view->viewer->style);
    text_pad(out, 0, annotation_columns_width(&view->viewer->style));
    if (view->annotation.speed.instructions_per_cycle > 0)
        annotation_print_speed(out, line->branches);
    text_add(out, pick(view, "│", "|"));
    text_add(out, jump_part(view, line));
    if (line->kind == LINE_INSTRUCTION) {
        format_instruction(view, line, out);
        return look_of_percent(code_heat(view, line));
    }
    if (line->kind == LINE_SOURCE && !view->viewer->hides_numbers)
        text_unsigned(out, line->source.line, -6);
    text_add(out, line->text);
    return LOOK_SOURCE;
}
