/*
 * perf's JSON is often not JSON: numbers get the locale's decimal comma, and some versions drop a
 * comma or a brace. So this looks only for keys and their values, and starts a row at each brace.
 */
#include "count/counts_file.h"

#include <ctype.h>
#include <strings.h>

struct scanner {
    const char *at;
    size_t line;
    struct count_rows *rows;
    struct count_row row;
    bool has_value;
    u32 run;
};

static void skip_blanks(struct scanner *scanner)
{
    for (; isspace((unsigned char)*scanner->at); scanner->at++)
        scanner->line += *scanner->at == '\n';
}

static const char *take_string(struct scanner *scanner)
{
    AUTO_TEXT string = {0};
    const char *at = scanner->at + 1;
    for (; *at && *at != '"' && *at != '\n'; at++) {
        at += *at == '\\' && at[1] && strchr("\"\\/", at[1]);
        text_char(&string, *at);
    }
    scanner->at = at + (*at == '"');
    return arena_string(&scanner->rows->arena, text_string(&string));
}

static const char *take_bare(struct scanner *scanner)
{
    const char *start = scanner->at, *at = start;
    while (isalnum((unsigned char)*at) || (*at && strchr(".+-", *at)) ||
           (*at == ',' && isdigit((unsigned char)at[1])))
        at++;
    scanner->at = at;
    return arena_copy(&scanner->rows->arena, start, (size_t)(at - start));
}

static struct error *apply(struct scanner *scanner, const char *key, const char *value)
{
    static const char *const places[] = {
        [BY_CPU] = "cpu",   [BY_THREAD] = "thread",   [BY_SOCKET] = "socket",
        [BY_DIE] = "die",   [BY_CLUSTER] = "cluster", [BY_CACHE] = "cache",
        [BY_CORE] = "core", [BY_NODE] = "node"};
    struct count_row *row = &scanner->row;
    double number = 0;
    bool is_number = counts_parse_number(value, &number) && number < 0x1p62;
    for (enum breakdown breakdown = BY_CPU; breakdown < COUNT_OF(places); breakdown++)
        if (strcasecmp(key, places[breakdown]) == 0) {
            row->breakdown = breakdown;
            row->place =
                breakdown == BY_CPU ? arena_format(&scanner->rows->arena, "CPU%s", value) : value;
        }
    if (strcasecmp(key, "counter-value") == 0) {
        enum number_form form = counts_parse_value(value, row);
        scanner->has_value = true;
        row->line = scanner->line;
        if (form != NUMBER)
            return form ? counts_ambiguous_number(scanner->line, value)
                        : error_new("line %zu: '%s' is not a count", scanner->line, value);
    } else if (strcasecmp(key, "interval") == 0 && !counts_parse_time(value, &row->time)) {
        return error_new("line %zu: '%s' is not a time", scanner->line, value);
    }
    row->event = strcasecmp(key, "event") == 0 ? value : row->event;
    row->unit = strcasecmp(key, "unit") == 0 ? value : row->unit;
    row->cgroup = strcasecmp(key, "cgroup") == 0 ? value : row->cgroup;
    row->running = is_number && strcasecmp(key, "event-runtime") == 0 ? (u64)number : row->running;
    row->percent = is_number && strcasecmp(key, "pcnt-running") == 0 ? number : row->percent;
    row->cpus =
        is_number && strcasecmp(key, "aggregate-number") == 0 ? (u32)(u64)number : row->cpus;
    return NULL;
}

static void end_row(struct scanner *scanner)
{
    struct count_rows *rows = scanner->rows;
    struct count_row *row = &scanner->row;
    if (row->breakdown == BY_CORE && !row->cpus)
        row->breakdown = BY_CPU; /* a percore event under -A */
    if (scanner->has_value && row->event && *row->event)
        vec_push(&rows->all, *row);
    else if ((scanner->has_value || row->event) && !rows->skipped++)
        rows->first_skipped = scanner->line;
    *row = (struct count_row){
        .run = scanner->run, .place = "", .cgroup = "", .unit = "", .percent = 100};
    scanner->has_value = false;
}

struct error *counts_parse_json(const char *text, struct count_rows *rows)
{
    struct scanner scanner = {text, 1, rows};
    for (end_row(&scanner), skip_blanks(&scanner); *scanner.at; skip_blanks(&scanner)) {
        if (*scanner.at == '"') {
            const char *key = take_string(&scanner);
            skip_blanks(&scanner);
            if (*scanner.at != ':')
                continue;
            scanner.at++;
            skip_blanks(&scanner);
            TRY(apply(&scanner, key,
                      *scanner.at == '"' ? take_string(&scanner) : take_bare(&scanner)));
        } else if (*scanner.at == '#') {
            scanner.run += string_starts(scanner.at, "# started on");
            scanner.at += strcspn(scanner.at, "\n");
        } else if (strchr("{}", *scanner.at++)) {
            end_row(&scanner);
        }
    }
    end_row(&scanner);
    return NULL;
}
