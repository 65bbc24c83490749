/* One table of a histogram on standard output, as perf report --stdio lays it out. */
#pragma once

#include "ui/call_graph.h"

struct table_style {
    const column_list *columns;
    const char *separator; /* NULL for aligned columns */
    const int_vec *widths; /* chosen by the user; 0 leaves a column alone */
    bool quiet;            /* no comment lines */
    bool shows_empty_events;
    double percent_limit;
    struct graph_style graph;
    unsigned workers;
    bool calls_overhead_self;
};

struct error *table_print(const struct histogram *histogram, const struct table *table,
                          const struct chain_classes *classes, const struct table_style *style)
    MUST_USE;
