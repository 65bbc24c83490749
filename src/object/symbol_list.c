#include "object/symbol_list.h"

#include <elf.h>

static char *next_line(struct text *contents, size_t *position)
{
    if (*position >= contents->size)
        return NULL;
    if (!*position)
        text_string(contents);
    char *line = contents->data + *position;
    char *end = memchr(line, '\n', contents->size - *position);
    if (!end)
        end = contents->data + contents->size;
    *position = (size_t)(end - contents->data) + 1;
    *end = 0;
    if (end > line && end[-1] == '\r')
        end[-1] = 0;
    return line;
}

static inline int hex_digit(char character)
{
    /* One more than the digit, so that every other character is 0. */
    static const u8 values[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return values[(u8)character] - 1;
}

/* Takes a hex number and the blanks around it. */
static bool take_hex(char **text, u64 *value)
{
    char *at = *text;
    while (*at == ' ' || *at == '\t')
        at++;
    if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
        at += 2;
    u64 number = 0;
    const char *digits = at;
    for (int digit; (digit = hex_digit(*at)) >= 0; at++)
        number = number << 4 | (u64)digit;
    if (at == digits || (*at != ' ' && *at != '\t'))
        return false;
    while (*at == ' ' || *at == '\t')
        at++;
    *text = at;
    *value = number;
    return true;
}

bool kallsyms_next(struct text *contents, size_t *position, struct kallsyms_line *line)
{
    for (char *text; (text = next_line(contents, position));) {
        if (!take_hex(&text, &line->address) || !text[0] || text[1] != ' ')
            continue;
        char *tab = strchr(text + 2, '\t');
        if (tab)
            *tab = 0;
        line->type = text[0];
        line->name = text + 2;
        line->module = tab ? tab + 1 : NULL;
        return true;
    }
    return false;
}

bool kallsyms_is_wanted(char type, const char *name)
{
    char kind = (char)(type | 0x20);
    return (kind == 't' || kind == 'w' || kind == 'd' || kind == 'b') && name[0] != '$';
}

void kallsyms_add_symbol(struct symbol_table *table, const struct kallsyms_line *line, u64 limit)
{
    if (!kallsyms_is_wanted(line->type, line->name))
        return;
    u8 binding = line->type == 'W' ? STB_WEAK : line->type & 0x20 ? STB_LOCAL : STB_GLOBAL;
    vec_push(&table->raw,
             {.start = line->address, .limit = limit, .name = line->name, .binding = binding});
}

void perf_map_parse(struct text *contents, struct symbol_table *table)
{
    table->newest_wins = true;
    size_t position = 0;
    /* An editor on Windows may have put a byte-order mark in front. */
    if (contents->size >= 3 && !memcmp(contents->data, "\xef\xbb\xbf", 3))
        memset(contents->data, ' ', 3);
    for (char *text; (text = next_line(contents, &position));) {
        struct raw_symbol symbol = {.binding = STB_GLOBAL};
        if (take_hex(&text, &symbol.start) && take_hex(&text, &symbol.size) && *text) {
            symbol.name = text;
            vec_push(&table->raw, symbol);
        }
    }
}
