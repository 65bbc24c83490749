/*
 * A recording may lack a build id for a file: it was a pipe, perf made it of a JIT, or the file has
 * none. An archive carries such a file under a stand-in id, made from what the recording says about
 * that one mapping. Archives store these, so what goes into one must never change.
 */
#pragma once

#include "object/object.h"

struct build_id carried_id(const struct object *object);

/* The copy in the cache, for the caller to free. NULL if there is none, or there is a real id. */
char *carried_path(const struct object *object, const char *kind);
