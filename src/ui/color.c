#include "ui/color.h"

#include "ui/output.h"

#include <stdlib.h>
#include <unistd.h>

#define HOT_PERCENT 5.0

enum text_color percent_color(double percent)
{
    return percent >= HOT_PERCENT      ? COLOR_RED
           : percent > NOTABLE_PERCENT ? COLOR_GREEN
                                       : COLOR_NONE;
}

size_t text_color_from(struct text *out, size_t start, enum text_color color)
{
    if (!color)
        return 0;
    const char opening[] = {'\033', '[', '3', (char)('0' + color % 10), 'm'};
    size_t size = out->size;
    text_bytes(out, opening, sizeof(opening));
    memmove(out->data + start + sizeof(opening), out->data + start, size - start);
    memcpy(out->data + start, opening, sizeof(opening));
    text_add(out, "\033[m");
    return out->size - size;
}

bool color_is_welcome(void)
{
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && output_is_terminal(STDOUT_FILENO);
}
