/* What stands after the # on a line of counts: perf's own ratios, and the metrics that were asked
 * for. */
#pragma once

#include "count/tally.h"

#define COLOR_RED "\033[31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_YELLOW "\033[33m"
#define COLOR_MAGENTA "\033[35m"
#define COLOR_OFF "\033[m"

struct figure {
    char *label;
    double value;
    int width, decimals;
    const char *suffix;          /* "%", " " or "" */
    const char *color;           /* or NULL */
    bool is_blank;               /* the count to compare with is missing */
    bool is_rate;                /* which --metric-only leaves out */
    const struct metric *metric; /* or NULL */
};

typedef VEC(struct figure) figure_list;

/* Appends perf's own figures for an event. */
void figures_add_ratios(figure_list *figures, const struct tally *tally, u32 event, u32 place);

void figures_add_metric(figure_list *figures, const struct tally *tally,
                        const struct metric *metric, u32 place);
void figures_free(figure_list *figures);
