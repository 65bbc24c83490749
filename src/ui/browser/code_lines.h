/* The lines of the code view. */
#pragma once

#include "ui/browser/code_view.h"
#include "ui/browser/list.h"

struct code_view {
    struct code_viewer *viewer;
    struct annotation annotation;
    VEC(const struct annotation_line *) shown;
    struct list list;
    struct text wanted, message;
    bool searches_back, is_in_series;
};

static inline const struct annotation_line *code_current(const struct code_view *view)
{
    return view->shown.items[view->list.cursor];
}

static inline double code_heat(const struct code_view *view, const struct annotation_line *line)
{
    return annotation_highest_percent(&view->annotation, line, &view->viewer->style);
}

/* For a list whose context is the view. */
enum look code_format_line(void *context, size_t index, struct text *out);
