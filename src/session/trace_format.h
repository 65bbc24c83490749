/* libtraceevent trusts a tracepoint's format, which in a recording may be anything. */
#pragma once

#include "base/text.h"

/*
 * Appends the part of a format file that is safe to parse. A print format that could overflow the
 * parser's stack or divide by zero is left out, and the library then lists the fields instead.
 */
void trace_format_vet(struct span format, struct text *out);
