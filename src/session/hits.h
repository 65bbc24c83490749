/* Which objects a recording's samples, call chains and branch stacks touch. Reads no binaries. */
#pragma once

#include "session/session.h"

typedef VEC(bool) hit_objects; /* by object index */

/* Runs the session. Stack dumps are not unwound. */
struct error *hits_find(struct session *session, hit_objects *hits) MUST_USE;

static inline bool hits_contain(const hit_objects *hits, const struct object *object)
{
    return object->index < hits->count && hits->items[object->index];
}
