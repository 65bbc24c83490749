/* What page.c gathers. web/data.js reads it, and describes each field. */
#pragma once

#include "export/page.h"

#include <jansson.h>

json_t *page_string(const char *untrusted);

/* Appends the tree and its counts, and adds the threads and the timeline to `facts`. */
void page_pack_tree(const struct page_source *source, struct text *packed, json_t *facts);

/* The hottest functions, annotated. */
json_t *page_code(const struct page_source *source);
