/*
 * Chooses the groups in which the events of metrics are opened. A metric's events count together
 * where they fit the PMU, and metrics share a group where that still fits.
 */
#pragma once

#include "count/host_metrics.h"

struct schedule_options {
    bool no_groups, no_sharing, no_thresholds;
};

bool watchdog_takes_a_counter(void);

/* Appends the events to the host's selection, and sets the sources of the metrics. */
void schedule_metrics(metric_list *metrics, struct metric_host *host,
                      const struct schedule_options *options);
