/* libtraceevent reads, pads and divides as a format and a sample tell it to. These look first. */
#pragma once

#include "base/types.h"

#include <traceevent/event-parse.h>

#define TRACE_MAX_LENGTH (64 * KIB)

/* An offset, a base and a length of 16 bits each, and then some. */
#define TRACE_DATA_ROOM (4 * TRACE_MAX_LENGTH)

bool trace_fields_fit(struct tep_event *format, struct span raw);

/* Whether the print format may be applied to a sample whose fields fit. */
bool trace_print_is_bounded(const struct tep_event *format, const u8 *data);
