/* Finding and loading a filter's shared object. */
#pragma once

#include "base/text.h"
#include "base/words.h"

#include <perf/perf_dlfilter.h>

/* Each entry point may be NULL. */
struct dlfilter_library {
    void *handle;
    __typeof__(start) *start;
    __typeof__(stop) *stop;
    __typeof__(filter_event) *filter_early, *filter_late;
};

/* A name without a slash is looked for here, and then where filters are installed. NULL if absent.
 */
char *dlfilter_find(const char *name);

/* Must be closed even if this fails. */
struct error *dlfilter_library_open(struct dlfilter_library *library, const char *name,
                                    const struct perf_dlfilter_fns *callbacks) MUST_USE;
void dlfilter_library_close(struct dlfilter_library *library);

/* Appends the text of --list-dlfilters. */
void dlfilter_list(bool verbose, struct text *out);
