/* annotate on a terminal: one function at a time, hottest first. */
#include "cmd/annotate/annotate.h"

#include "ui/browser/code_view.h"

struct error *annotate_browse(const function_list *functions, struct annotator *annotator,
                              const struct annotation_style *style, bool *has_left)
{
    CLEANUP(screen_close) struct screen screen = {.has_color = style->has_color};
    TRY(screen_open(&screen));
    struct code_viewer viewer = {&screen, annotator, *style};
    viewer.style.has_color = false; /* the screen has its own */
    AUTO_TEXT complaint = {0};
    bool goes_back = false, has_shown = false;
    /* Functions that cannot be shown are passed over, in the direction of the last key. */
    for (size_t at = 0; at < functions->count && !*has_left;) {
        AUTO_TEXT problem = {0};
        int key = code_view_run(&viewer, functions->items[at], true, &problem);
        if (!complaint.size)
            text_add(&complaint, text_string(&problem));
        has_shown |= key != NO_KEY;
        *has_left = key != NO_KEY && key != '<' && key != '>';
        goes_back = at && (key == NO_KEY ? goes_back : key == '<');
        at = goes_back ? at - 1 : at + (key != '<');
    }
    return has_shown ? NULL : error_new("%s", text_string(&complaint));
}
