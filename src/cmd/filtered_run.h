/* Runs a consumer behind a --dlfilter. */
#pragma once

#include "dlfilter/dlfilter.h"

/* With `shares_stdout`, the consumer's text and the filter's own come out in the order made. */
struct error *filtered_run(struct session *session, const struct consumer *consumer,
                           struct dlfilter *dlfilter, bool shares_stdout) MUST_USE;
