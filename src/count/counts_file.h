/* The text that `perf stat -x` or `-j` printed, after whatever editors and spreadsheets did to it.
 */
#pragma once

#include "count/stat_file.h"

/* Fills the tally for each interval or run in turn. `name` is for messages. */
struct error *counts_file_read(struct span contents, const char *name, struct tally *tally,
                               struct round_handler handler, struct notices *notices) MUST_USE;

/* The rest is shared by the readers of the two forms. */

struct count_row {
    size_t line;
    u32 run; /* rises at each "# started on" */
    bool is_summary;
    u64 time; /* 0 without intervals */
    enum breakdown breakdown;
    const char *place, *cgroup; /* "" for none */
    u32 cpus;
    const char *event, *unit;
    double value; /* NaN if it was not counted */
    bool is_unsupported;
    u64 running;
    double percent;

    u32 event_index, place_index;
};

struct count_rows {
    struct arena arena;
    VEC(struct count_row) all;
    size_t skipped, first_skipped; /* lines that are neither counts nor comments */
};

struct error *counts_parse_csv(const char *text, struct count_rows *rows) MUST_USE;
struct error *counts_parse_json(const char *text, struct count_rows *rows) MUST_USE;

enum number_form { NO_NUMBER, NUMBER, AMBIGUOUS_NUMBER };

/* Takes decimal commas and digits in groups. 1.234 and 1,234 could be either. */
enum number_form counts_parse_number(const char *text, double *value);

/* The same, or <not counted> or <not supported>, into a row. */
enum number_form counts_parse_value(const char *text, struct count_row *row);

bool counts_parse_time(const char *text, u64 *time);
struct error *counts_ambiguous_number(size_t line, const char *text) RETURNS_ERROR;
