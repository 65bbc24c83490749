/* Turns one event, already cut into its parts, into as many selectors as it stands for. */
#pragma once

#include "pmu/selection.h"

struct event_text {
    const char *whole;     /* as typed */
    const char *head;      /* "cycles", "cpu", "sched:sched_*" or "mem:0x1000/8:w" */
    const char *terms;     /* NULL when there are no slashes */
    const char *modifiers; /* "" for none */
};

struct error *event_lookup(struct selection *selection, const struct event_text *text) MUST_USE;
