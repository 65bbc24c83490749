/* The two text formats that list symbols. Both parsers cut the text in place and point into it. */
#pragma once

#include "base/text.h"
#include "object/symbol_table.h"

/* kallsyms: "ADDRESS TYPE NAME", with a tab and "[MODULE]" after a module's symbols. */
struct kallsyms_line {
    u64 address;
    char type;
    const char *name;
    const char *module; /* with its brackets, or NULL */
};

/* `position` starts at 0. Returns false at the end; lines that make no sense are passed over. */
bool kallsyms_next(struct text *contents, size_t *position, struct kallsyms_line *line);

/* Whether it is code or data. */
bool kallsyms_is_wanted(char type, const char *name);

/* Leaves out what is not wanted. */
void kallsyms_add_symbol(struct symbol_table *table, const struct kallsyms_line *line, u64 limit);

/* perf-PID.map, which JIT compilers write: "START SIZE NAME". */
void perf_map_parse(struct text *contents, struct symbol_table *table);
