/* What the readers of the formats of event tables share. Not for use outside this folder. */
#pragma once

#include "base/text.h"
#include "pmu/tables.h"

#include <jansson.h>

struct built_in_file {
    const char *path, *contents;
};

/* Generated from data/pmu. Ends with a NULL path. */
extern const struct built_in_file built_in_files[];

struct table_reader {
    struct tables *tables;
    const char *pmu;   /* for entries that name none; NULL for the cores */
    const char *topic; /* of the file being read */
    json_t *standard;  /* what ArchStdEvent refers to, by name in lower case; may be NULL */
    json_t *latencies; /* Intel's typical retire latencies, by event; may be NULL */
    size_t overriding; /* so many metrics came from the user, and win over built-in ones */
};

/* Reads a document in any of the formats. */
struct error *table_read(struct table_reader *reader, json_t *document) MUST_USE;

/* Makes the entries of a document in perf's format available to ArchStdEvent. */
void table_read_standard(struct table_reader *reader, json_t *document);

struct error *table_read_intel_metrics(struct table_reader *reader, json_t *list) MUST_USE;
struct error *table_read_arm(struct table_reader *reader, json_t *document) MUST_USE;

/* perf and Intel describe an event with the same keys. */
struct error *table_read_event(struct table_reader *reader, json_t *entry) MUST_USE;

/* The MIDR that one of Arm's files describes; 0 for any other document. */
u64 table_arm_midr(json_t *document);

/* The PMU that an entry's Unit stands for. */
const char *table_entry_pmu(struct table_reader *reader, json_t *entry);

/* NULL if it is absent, empty or no string. */
const char *table_string(json_t *entry, const char *key);

/* The same, copied into the tables. */
const char *table_keep(struct table_reader *reader, json_t *entry, const char *key);

char *table_lower_case(struct table_reader *reader, const char *string);
