#include "session/trace_format.h"

/* The parser recurses on brackets and on operators. The kernel's formats reach about 20 and 1,000.
 */
#define MAX_NESTING 200
#define MAX_OPERATORS 10000

#define PRINT_FORMAT "\nprint fmt:"

static const u8 *after_quoted(const u8 *at, const u8 *end)
{
    u8 quote = *at++;
    while (at < end && *at != quote)
        at += 1 + (*at == '\\' && at + 1 < end);
    return at + (at < end);
}

static bool starts_with_nonzero_number(const u8 *at, const u8 *end)
{
    while (at < end && *at == ' ')
        at++;
    const u8 *start = at;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    /* Longer numbers could wrap around. */
    return at > start && *start != '0' && at - start < 10;
}

static bool is_safe(const u8 *at, const u8 *end)
{
    size_t depth = 0, operators = 0, braces = 0;
    while (at < end && depth <= MAX_NESTING && operators <= MAX_OPERATORS) {
        if (*at == '"' || *at == '\'') {
            at = after_quoted(at, end);
            continue;
        }
        char character = (char)*at++;
        depth += character == '(' || character == '[';
        depth -= depth && (character == ')' || character == ']');
        braces += character == '{';
        braces -= braces && character == '}';
        operators += character && strchr("+-*/%&|^!~<>=?(", character);
        /* The values in braces are worked out while parsing. */
        if (braces && (character == '/' || character == '%') &&
            !starts_with_nonzero_number(at, end))
            return false;
    }
    return depth <= MAX_NESTING && operators <= MAX_OPERATORS;
}

void trace_format_vet(struct span format, struct text *out)
{
    const u8 *print =
        format.size ? memmem(format.data, format.size, PRINT_FORMAT, strlen(PRINT_FORMAT)) : NULL;
    if (print && is_safe(print, format.data + format.size)) {
        text_bytes(out, format.data, format.size);
    } else if (print) {
        text_bytes(out, format.data, (size_t)(print - format.data));
        text_add(out, PRINT_FORMAT " unsafe\n");
    }
}
