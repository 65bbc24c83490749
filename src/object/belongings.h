/* Every file that an object's names, lines and stacks come from, as a build-id cache would hold it.
 */
#pragma once

#include "object/cache.h"
#include "object/object.h"

/* The entry's contents are valid during the call. */
typedef struct error *belonging_visitor(void *context, const struct cache_entry *entry);

/* Visits those that are on this machine. No worker may be running. */
struct error *belongings_visit(struct object *object, belonging_visitor *visit, void *context)
    MUST_USE;
