/* The screen that shows one annotated function, for the browser and for annotate. */
#pragma once

#include "ui/annotation_text.h"
#include "ui/browser/screen.h"

/* Which instructions show their offset. */
enum labels { LABEL_TARGETS, LABEL_CALLS, LABEL_ALL };

/* What lasts from one function to the next. */
struct code_viewer {
    struct screen *screen;
    struct annotator *annotator;
    struct annotation_style style;

    /* Is called often, and returns true if the profile has new samples. May be NULL. */
    bool (*refresh)(void *context);
    void *context;

    /* The user's choices. */
    enum labels labels;
    bool hides_source, hides_numbers, hides_jump, shows_jump_counts, shows_addresses, is_verbose;
};

/*
 * Returns the key that ended it, which in a series of functions may be < or >. If the function
 * cannot be shown, returns NO_KEY and adds to `complaint`.
 */
int code_view_run(struct code_viewer *viewer, const struct function_place *place, bool is_in_series,
                  struct text *complaint);
