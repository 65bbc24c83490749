/* What the fuzz targets share. */
#pragma once

#include "base/text.h"
#include "object/symbol_table.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Unlike assert, this stays in optimised builds. */
#define check(condition) ((condition) ? (void)0 : abort())

/* Finishes the table, looks up both ends of each symbol, and frees it. */
static inline void check_symbols(struct symbol_table *table)
{
    symbol_table_finish(table);
    for (size_t i = 0; i < 2 * table->raw.count; i++) {
        const struct raw_symbol *raw = &table->raw.items[i / 2];
        u64 address = raw->start + i % 2 * raw->size;
        const struct symbol *symbol = symbol_table_find(table, address);
        check(!symbol || (symbol->start <= address && address < symbol->end && symbol->name));
    }
    symbol_table_free(table);
}
