/* Metrics over counts that were taken elsewhere, where only the names of the events are known. */
#pragma once

#include "count/tally.h"
#include "metric/topdown.h"

struct stored_request {
    const char *metrics; /* or NULL */
    struct topdown_request topdown;
    words constants; /* NAME=VALUE */
};

/* Fills the plan, with sources that point into the tally. */
struct error *stored_metrics_plan(struct metric_plan *plan, const struct tally *tally,
                                  const struct tables *tables, const struct stored_request *request,
                                  struct notices *notices) MUST_USE;
