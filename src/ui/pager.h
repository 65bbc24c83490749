/* Sends standard output through $PERF_PAGER, $PAGER or less, if it is a terminal. */
#pragma once

#include "base/error.h"

/* All zeroes is one that has not started. */
struct pager {
    bool is_refused, is_running;
    int terminal; /* standard output as it was */
};

/* Ask whether colour is welcome first: from here on, standard output may be a pipe. */
void pager_start(struct pager *pager);

/* Waits for the user to leave the pager. Passes `outcome` on, unless it only says that they left.
 */
struct error *pager_finish(struct pager *pager, struct error *outcome) MUST_USE;
