#include "jit/java_name.h"

#include <string.h>

static const char *primitive_name(char letter)
{
    static const char letters[] = "BCDFIJSVZ";
    static const char *const names[] = {"byte", "char",  "double", "float",  "int",
                                        "long", "short", "void",   "boolean"};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? names[found - letters] : NULL;
}

/* Takes one type from `*in`. Returns the end of what it wrote, or NULL. */
static char *format_type(char *out, const char **in)
{
    size_t dimensions = strspn(*in, "[");
    const char *at = *in + dimensions, *primitive = primitive_name(*at);
    if (primitive) {
        out = stpcpy(out, primitive);
    } else {
        if (*at++ != 'L' || *at == ';')
            return NULL;
        for (; *at != ';'; at++) {
            if (!*at)
                return NULL;
            *out++ = (char)(*at == '/' ? '.' : *at);
        }
    }
    *in = at + 1;
    while (dimensions--)
        out = stpcpy(out, "[]");
    return out;
}

bool java_name_format(char *out, const char *signature)
{
    const char *at = signature;
    out = *at == 'L' ? format_type(out, &at) : NULL;
    size_t length = strcspn(at, "(");
    if (!out || !length || !at[length])
        return false;
    *out++ = '.';
    out = mempcpy(out, at, length + 1);
    at += length + 1;
    for (const char *first = at; out && *at != ')';) {
        out = at == first ? out : stpcpy(out, ", ");
        out = format_type(out, &at);
    }
    /* As in perf, the type of the result is left out. */
    at++;
    if (!out || !format_type(out, &at) || *at)
        return false;
    stpcpy(out, ")");
    return true;
}
