/* simpleperf stores the symbols that its samples hit, since a phone's binaries are seldom at hand.
 */
#pragma once

#include "object/object.h"

/* Adds them by their offsets in the object. False if the recording has none for it. */
bool embedded_symbols_load(struct object *object);
