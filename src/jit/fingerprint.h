/*
 * A build id for bytes that have none: a hash of them, then their length. Recordings store these,
 * so the hash must never change. It is not cryptographic.
 */
#pragma once

#include "base/build_id.h"

struct build_id fingerprint_of(struct span contents);

/* How many bytes an id was made from. */
u64 fingerprint_length(const struct build_id *id);

/* Whether the contents start with the bytes that the id was made from; a log may have grown since.
 */
bool fingerprint_starts(const struct build_id *id, struct span contents);
