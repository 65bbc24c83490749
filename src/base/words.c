#include "base/words.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>

/* Far more CPUs than any machine has, and still a small allocation. */
#define MAX_RANGE_LENGTH 65536
#define MAX_SUGGESTED_LENGTH 96

void words_split(words *list, const char *string, const char *separators)
{
    while (*string) {
        const char *start = string, *end = string + strcspn(string, separators);
        string = *end ? end + 1 : end;
        while (start < end && isspace((u8)*start))
            start++;
        while (start < end && isspace((u8)end[-1]))
            end--;
        if (start < end)
            vec_push(list, alloc_substring(start, (size_t)(end - start)));
    }
}

bool words_contain(const words *list, const char *word)
{
    vec_each (item, list)
        if (string_equals(*item, word))
            return true;
    return false;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_sort(words *list)
{
    vec_sort(list, compare_words);
}

void words_free(words *list)
{
    vec_each (item, list)
        free(*item);
    vec_free(list);
}

bool string_ends(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && string_equals(string + length - suffix_length, suffix);
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Returns what follows the number, or NULL if there is no number. */
static const char *leading_number(const char *string, u64 *value)
{
    if (!isdigit((u8)*string))
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(string, &end, string[0] == '0' && tolower((u8)string[1]) == 'x' ? 16 : 10);
    return errno ? NULL : end;
}

bool parse_u64(const char *string, u64 *value)
{
    const char *rest = leading_number(string, value);
    return rest && !*rest;
}

bool parse_size(const char *string, u64 *value)
{
    static const char units[] = "BKMG";
    const char *rest = leading_number(string, value);
    if (!rest || !*rest)
        return rest != NULL;
    const char *unit = strchr(units, toupper((u8)*rest));
    return unit && !rest[1] && !__builtin_mul_overflow(*value, BIT(10 * (unit - units)), value);
}

bool parse_duration(const char *string, u64 *nanoseconds)
{
    static const struct {
        const char *name;
        u64 scale;
    } units[] = {{"ns", 1},
                 {"us", NS_PER_US},
                 {"ms", NS_PER_MS},
                 {"s", NS_PER_SECOND},
                 {"m", 60 * NS_PER_SECOND},
                 {"h", 3600 * NS_PER_SECOND},
                 {"d", 86400 * NS_PER_SECOND}};
    const char *rest = leading_number(string, nanoseconds);
    for (size_t i = 0; rest && i < COUNT_OF(units); i++)
        if (string_equals(rest, units[i].name))
            return !__builtin_mul_overflow(*nanoseconds, units[i].scale, nanoseconds);
    return false;
}

bool parse_seconds(const char *string, u64 *nanoseconds)
{
    const char *rest = leading_number(string, nanoseconds);
    if (!rest || *nanoseconds >= UINT64_MAX / NS_PER_SECOND)
        return false;
    *nanoseconds *= NS_PER_SECOND;
    if (*rest == '.')
        rest++;
    for (u64 scale = NS_PER_SECOND / 10; scale && isdigit((u8)*rest); scale /= 10)
        *nanoseconds += scale * (u64)(*rest++ - '0');
    return !*rest;
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

struct error *parse_number_list(const char *string, int_vec *numbers)
{
    AUTO_WORDS pieces = {0};
    words_split(&pieces, string, ",");
    vec_each (piece, &pieces) {
        u64 first = 0, last = 0;
        const char *rest = leading_number(*piece, &first);
        if (rest && *rest == '-')
            rest = leading_number(rest + 1, &last);
        else
            last = first;
        if (!rest || *rest || last < first || last > INT_MAX || last - first > MAX_RANGE_LENGTH)
            return error_new("'%s' is not a number or a range such as 0-3", *piece);
        for (u64 number = first; number <= last; number++)
            vec_push(numbers, (int)number);
    }
    vec_sort(numbers, compare_numbers);
    size_t kept = 0;
    vec_each (number, numbers)
        if (!kept || numbers->items[kept - 1] != *number)
            numbers->items[kept++] = *number;
    numbers->count = kept;
    return NULL;
}

bool numbers_contain(const int_vec *numbers, int number)
{
    return numbers->count &&
           bsearch(&number, numbers->items, numbers->count, sizeof(int), compare_numbers);
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[MAX_SUGGESTED_LENGTH + 1], length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower((u8)*a) != tolower((u8)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(candidate);
    if (length > MAX_SUGGESTED_LENGTH)
        return;
    size_t distance = edit_distance(suggestion->typed, candidate);
    if (distance > MAX(2, length / 4) || distance * 2 > length)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

struct error *suggestion_attach(const struct suggestion *suggestion, const char *prefix,
                                struct error *error)
{
    if (!suggestion->best)
        return error;
    struct error *longer =
        error_new("%s; did you mean '%s%s'?", error->message, prefix, suggestion->best);
    error_free(error);
    return longer;
}
