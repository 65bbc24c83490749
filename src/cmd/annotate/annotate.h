/* The state that the parts of the annotate command share. */
#pragma once

#include "cmd/analysis.h"
#include "cmd/annotation_options.h"
#include "ui/annotation_text.h"

struct annotate_settings {
    struct analysis_settings analysis;
    struct annotation_settings annotation;
    struct annotation_style style;
    const char *symbol;
    double percent_limit;
    enum choice group, color;
    bool stdio, stdio2, tui, quiet, skip_missing, skip_empty;
    bool browses;
};

typedef VEC(const struct function_place *) function_list;

/* Sets `has_left` unless the user went on past the last function. */
struct error *annotate_browse(const function_list *functions, struct annotator *annotator,
                              const struct annotation_style *style, bool *has_left) MUST_USE;

/* Prints or browses the functions of every event or group. */
struct error *annotate_print(const struct annotate_settings *settings,
                             const struct profile *profile, struct session *session) MUST_USE;
