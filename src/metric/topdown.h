/* The topdown hierarchy, from the kernel's own events or from the tables of the CPU. */
#pragma once

#include "metric/metric.h"

enum topdown_source { TOPDOWN_OFF, TOPDOWN_ANY, TOPDOWN_KERNEL, TOPDOWN_JSON };

struct topdown_request {
    enum topdown_source source;
    unsigned level;    /* this one and those above it; 0 for all */
    bool prefers_json; /* the order in which TOPDOWN_ANY tries the two */
};

/* Adds the metrics for one kind of core. `pmu` is NULL where all cores are alike. */
struct error *topdown_plan(struct metric_plan *plan, const struct metric_planner *planner,
                           const struct topdown_request *request, const char *pmu) MUST_USE;

/* Whether one metric is a level above the other, and divides into it. */
bool topdown_is_parent(const struct metric *parent, const struct metric *child);
