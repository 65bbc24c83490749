#include "cmd/color_option.h"

static struct error *choose_color(void *choice, const char *mode)
{
    bool always = string_equals(mode, "always"), never = string_equals(mode, "never");
    *(enum choice *)choice = always ? CHOICE_YES : never ? CHOICE_NO : CHOICE_UNSET;
    return always || never || string_equals(mode, "auto")
               ? NULL
               : error_new("'%s' is not always, never or auto", mode);
}

const struct option color_options[] = {
    OPT_CALL(0, "stdio-color", choose_color, "always|never|auto", "when to use colours"),
    OPT_END,
};
