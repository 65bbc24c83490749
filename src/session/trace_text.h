/* The text of tracepoint samples, from libtraceevent. It is not thread-safe: use one per worker. */
#pragma once

#include "session/session.h"

struct trace_printer {
    struct tep_handle *tep;
    const void *parsed_section; /* the tracing data that `tep` was made from */
    struct trace_seq *sequence;
    u8 *data;
    struct worker *worker;
    const struct observation *observation; /* the sample being printed, for kernel symbols */
};

/* The format of the sample's tracepoint, or NULL. */
struct tep_event *trace_printer_format(struct trace_printer *printer, struct worker *worker,
                                       const struct event *event);

/* Appends nothing for a sample that is not a tracepoint's. `raw` lists the fields, not the format.
 */
void trace_printer_print(struct trace_printer *printer, struct worker *worker,
                         const struct observation *observation, bool raw, struct text *out);

typedef void trace_field_visitor(void *context, const char *name, const char *value);

/* Each of a tracepoint's own fields. Other samples have none. */
void trace_printer_visit_fields(struct trace_printer *printer, struct worker *worker,
                                const struct observation *observation, trace_field_visitor *visit,
                                void *context);

void trace_printer_free(struct trace_printer *printer);
