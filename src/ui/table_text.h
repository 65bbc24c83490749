/* One table of a histogram on standard output, as perf report --stdio lays it out. */
#pragma once

#include "ui/table_layout.h"

struct error *table_print(const struct histogram *histogram, const struct table *table,
                          const struct chain_classes *classes, const struct table_style *style)
    MUST_USE;
