/* -D, for script and report: every record as bytes and as fields, in the order it is processed. */
#pragma once

#include "session/session.h"

/* The session must have been opened with `tracks_places`. */
void dump_for_script(struct worker *worker, const struct observation *observation,
                     enum inspection inspection);
void dump_for_report(struct worker *worker, const struct observation *observation,
                     enum inspection inspection);
