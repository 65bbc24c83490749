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
    bool stdio, stdio2, quiet, skip_missing, skip_empty;
};

/* Prints the functions of every event or group. */
struct error *annotate_print(const struct annotate_settings *settings,
                             const struct profile *profile, struct session *session) MUST_USE;
