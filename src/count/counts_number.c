#include "count/counts_file.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define LONGEST_NUMBER 63

/* Copies without the marks that only ever group digits. Returns false if that is no number. */
static bool copy_plain(const char *text, char *plain)
{
    static const char *const marks[] = {
        " ", "'", "_", "\xc2\xa0", "\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"};
    size_t size = 0;
    for (text += *text == '+'; *text;) {
        size_t skip = 0;
        for (size_t i = 0; size && !skip && i < COUNT_OF(marks); i++)
            if (string_starts(text, marks[i]) && strspn(text + strlen(marks[i]), "0123456789") == 3)
                skip = strlen(marks[i]);
        if (!skip && (size == LONGEST_NUMBER || !strchr("0123456789.,eE+-", *text)))
            return false;
        if (!skip)
            plain[size++] = *text;
        text += skip ? skip : 1;
    }
    plain[size] = 0;
    return isdigit((unsigned char)*plain) || (strchr(".,", *plain) && size > 1);
}

enum number_form counts_parse_number(const char *text, double *value)
{
    char plain[LONGEST_NUMBER + 1], digits[LONGEST_NUMBER + 1], *end;
    if (!copy_plain(text, plain))
        return NO_NUMBER;
    const char *first = strpbrk(plain, ".,"), *last = first;
    for (const char *next = first; next; next = strpbrk(next + 1, ".,"))
        last = next;
    const char *point = first && first != last && *first == *last ? NULL : last;
    size_t size = 0;
    for (const char *at = plain; *at; at++) {
        if (at == point || !strchr(".,", *at))
            digits[size++] = at == point ? '.' : *at;
        else if (strspn(at + 1, "0123456789") < 2 || strspn(at + 1, "0123456789") > 3)
            return NO_NUMBER;
    }
    digits[size] = 0;
    *value = strtod(digits, &end);
    if (*end || !isfinite(*value))
        return NO_NUMBER;
    bool could_group = point && first == last && point > plain && point - plain <= 3 &&
                       *plain != '0' && strlen(point + 1) == 3 &&
                       strspn(point + 1, "0123456789") == 3;
    return could_group ? AMBIGUOUS_NUMBER : NUMBER;
}

enum number_form counts_parse_value(const char *text, struct count_row *row)
{
    if (strncasecmp(text, "<not", strlen("<not")) != 0)
        return counts_parse_number(text, &row->value);
    row->value = NAN;
    row->is_unsupported = strcasestr(text, "supported") != NULL;
    return NUMBER;
}

bool counts_parse_time(const char *text, u64 *time)
{
    AUTO_FREE char *copy = alloc_string(text);
    if (strchr(copy, ','))
        *strchr(copy, ',') = '.';
    if (!parse_seconds(copy, time)) {
        /* A spreadsheet may have given it an exponent. */
        double seconds = 0;
        if (!strpbrk(copy, "eE") || !counts_parse_number(copy, &seconds) || seconds > UINT32_MAX)
            return false;
        *time = (u64)llround(seconds * NS_PER_SECOND);
    }
    *time = MAX(*time, 1);
    return true;
}

struct error *counts_ambiguous_number(size_t line, const char *text)
{
    return error_new("line %zu: %s is ambiguous, since its mark may group digits or start "
                     "decimals; write it without the mark",
                     line, text);
}
