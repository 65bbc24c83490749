#include "probe/request.h"

#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

#define BLANKS " \t\n"
#define DEEPEST_FILTER 64
#define LAST_LINE (UINT32_MAX / 4) /* so that sums of two or three fit */

static bool is_identifier(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
    return *name && !isdigit((unsigned char)*name);
}

static struct error *check_name(const char *kind, const char *name)
{
    return !name || is_identifier(name)
               ? NULL
               : error_new("'%s' cannot name %s; use letters, digits and _", name, kind);
}

/* Cuts off what comes before any of `marks`. A backslash hides one, and "::" is part of a name. */
static char *take_word(const char **at, const char *marks, struct arena *arena)
{
    AUTO_TEXT word = {0};
    for (; **at; ++*at) {
        if (string_starts(*at, "::"))
            text_char(&word, *(*at)++);
        else if (**at == '\\' && (*at)[1])
            ++*at;
        else if (strchr(marks, **at))
            break;
        text_char(&word, **at);
    }
    return arena_string(arena, text_string(&word));
}

static struct error *parse_line(const char *digits, u32 *line)
{
    u64 number;
    if (!parse_u64(digits, &number) || number > LAST_LINE)
        return error_new("'%s' is not a line number", digits);
    *line = (u32)number;
    return NULL;
}

static struct error *parse_suffixes(struct probe_request *request, const char *at,
                                    struct arena *arena)
{
    int positions = 0;
    while (*at) {
        char mark = *at++;
        const char *word = take_word(&at, mark == ';' ? "" : ";:+@%", arena);
        positions += mark != '@';
        if (mark == ':')
            TRY(parse_line(word, &request->line));
        else if (mark == '+' && !parse_u64(word, &request->offset))
            return error_new("'%s' is not an offset", word);
        else if (mark == '%' && !string_equals(word, "return"))
            return error_new("%%%s is not %%return", word);
        else if (mark == '@' && (request->source || !*word))
            return error_new("a place has one source file");
        request->on_return |= mark == '%';
        request->source = mark == '@' ? word : request->source;
        request->pattern = mark == ';' ? word : request->pattern;
    }
    if (positions > 1)
        return error_new("a place has only one of +OFFSET, %%return, :LINE and ;PATTERN");
    if (!request->function && (!request->source || (!request->line && !request->pattern)))
        return error_new("a place is a function, or a source file with :LINE or ;PATTERN");
    return NULL;
}

static void parse_marker(struct probe_request *request, const char *at, struct arena *arena)
{
    at += *at == '%';
    request->marker = take_word(&at, ":", arena);
    if (!*at)
        return;
    request->provider = request->marker + (string_starts(request->marker, "sdt_") ? 4 : 0);
    request->marker = at + 1;
}

static struct error *parse_place(struct probe_request *request, const char *text,
                                 struct arena *arena)
{
    const char *at = text;
    char *name = take_word(&at, "=;@+%", arena);
    if (*at == '=') {
        char *colon = strchr(name, ':');
        request->group = colon ? name : NULL;
        request->event = colon ? colon + 1 : name;
        if (colon)
            *colon = 0;
        TRY(check_name("a group", request->group));
        TRY(check_name("an event", request->event));
        text = at + 1;
    }
    at = text;
    const char *first = take_word(&at, ";:+@%", arena);
    if (*text == '%' || (string_starts(first, "sdt_") && *at == ':' && !isdigit((u8)at[1]))) {
        parse_marker(request, text, arena);
        return NULL;
    }
    if (strchr(first, '.') && (*at == ':' || *at == ';'))
        request->source = first;
    else if (*first)
        request->function = first;
    TRY(parse_suffixes(request, at, arena));
    request->has_address = string_starts(first, "0x") && parse_u64(first, &request->address);
    if (request->has_address && (request->line || request->pattern || request->source))
        return error_new("an address goes with neither a line nor a source file");
    return NULL;
}

static struct error *parse_argument(struct probe_argument *argument, char *text)
{
    char *equals = strchr(text, '=');
    if (equals) {
        *equals = 0;
        argument->name = text;
        text = equals + 1;
    }
    char *colon = strchr(text, ':');
    if (colon) {
        *colon = 0;
        argument->type = colon + 1;
    }
    argument->value = text;
    if (!*text || (colon && !colon[1]))
        return error_new("an argument is written [NAME=]VALUE[:TYPE]");
    return check_name("an argument", argument->name);
}

struct error *probe_request_parse(struct probe_request *request, const char *text,
                                  struct arena *arena)
{
    AUTO_WORDS parts = {0};
    words_split(&parts, text, BLANKS);
    *request = (struct probe_request){0};
    if (!parts.count || parts.count > MAX_PROBE_ARGUMENTS + 1)
        return error_new("a probe is a place and up to %d arguments", MAX_PROBE_ARGUMENTS);
    TRY(parse_place(request, arena_string(arena, parts.items[0]), arena));
    request->arguments = arena_array(arena, struct probe_argument, parts.count);
    for (size_t i = 1; i < parts.count; i++) {
        struct probe_argument *argument = &request->arguments[request->argument_count++];
        TRY(parse_argument(argument, arena_string(arena, parts.items[i])));
        if (request->on_return && probe_argument_is_variable(argument))
            return error_new("%s is gone when the function returns; a %%return probe can take "
                             "$retval",
                             argument->value);
    }
    return NULL;
}

struct error *probe_range_parse(struct probe_request *request, u32 *last_line, const char *text,
                                struct arena *arena)
{
    *request = (struct probe_request){0};
    *last_line = LAST_LINE;
    const char *name = take_word(&text, "@:", arena);
    if (*text == '@') {
        text++;
        request->source = take_word(&text, ":", arena);
    }
    if (!request->source && strpbrk(name, "./"))
        request->source = name;
    else if (*name)
        request->function = name;
    if (!request->function && !request->source)
        return error_new("name a function or a source file");
    if (!*text++)
        return NULL;
    TRY(parse_line(take_word(&text, "+-", arena), &request->line));
    if (!*text)
        return NULL;
    TRY(parse_line(text + 1, last_line));
    u32 end = *text == '+' ? request->line + *last_line : *last_line + 1;
    *last_line = end - 1;
    return end > request->line ? NULL : error_new("the range of lines is empty");
}

bool probe_argument_is_variable(const struct probe_argument *argument)
{
    const char *value = argument->value;
    return isalpha((unsigned char)*value) || *value == '_' || string_equals(value, "$params") ||
           string_equals(value, "$vars");
}

struct filter_reader {
    const char *at, *name;
    int depth;
    bool failed;
};

static bool take_mark(struct filter_reader *reader, char mark)
{
    reader->at += strspn(reader->at, BLANKS);
    bool is_there = *reader->at == mark;
    reader->at += is_there;
    return is_there;
}

static bool read_alternatives(struct filter_reader *reader);

static bool read_term(struct filter_reader *reader)
{
    bool negated = false;
    while (take_mark(reader, '!'))
        negated = !negated;
    if (reader->depth < DEEPEST_FILTER && take_mark(reader, '(')) {
        reader->depth++;
        bool matches = read_alternatives(reader);
        reader->depth--;
        reader->failed |= !take_mark(reader, ')');
        return matches != negated;
    }
    AUTO_FREE char *glob = alloc_substring(reader->at, strcspn(reader->at, "&|()" BLANKS));
    reader->at += strlen(glob);
    reader->failed |= !*glob;
    return !fnmatch(glob, reader->name, 0) != negated;
}

static bool read_alternatives(struct filter_reader *reader)
{
    bool any = false;
    do {
        bool all = true;
        do
            all &= read_term(reader);
        while (take_mark(reader, '&'));
        any |= all;
    } while (take_mark(reader, '|'));
    return any;
}

struct error *name_filter_apply(const char *filter, const char *name, bool *matches)
{
    struct filter_reader reader = {filter, name};
    *matches = read_alternatives(&reader);
    return reader.failed || *reader.at
               ? error_new("'%s' is not a filter: join globs with !, &, | and parentheses", filter)
               : NULL;
}
