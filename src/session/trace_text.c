#include "session/trace_text.h"

#include "base/words.h"
#include "perfdata/tracing_data.h"
#include "session/trace_bounds.h"
#include "session/trace_format.h"

#include <traceevent/event-parse.h>

static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

static char *name_kernel_function(void *context, unsigned long long *address, char **module)
{
    struct trace_printer *printer = context;
    struct frame *frame = resolver_frame(&printer->worker->resolver,
                                         printer->observation->snapshot.kernel_space, *address);
    const struct symbol *symbol = frame_symbol(frame);
    if (!symbol)
        return NULL;
    *address -= frame_address(frame) - symbol->start;
    *module = frame->object->recorded.kind == OBJECT_MODULE ? (char *)frame->object->name : NULL;
    return (char *)symbol->name;
}

/* Lines of the form: 0xADDRESS : "text" */
static void register_strings(struct tep_handle *tep, struct span formats)
{
    AUTO_FREE char *contents =
        alloc_substring(formats.size ? (const char *)formats.data : "", formats.size);
    AUTO_WORDS lines = {0};
    words_split(&lines, contents, "\n");
    vec_each (line, &lines) {
        char *rest;
        unsigned long long address = strtoull(*line, &rest, 16);
        if (string_starts(rest, " : \"") && strlen(rest) > 6)
            tep_register_print_string(tep, rest + 3, address);
    }
}

static void parse_formats(struct trace_printer *printer, struct span section)
{
    trace_printer_free(printer);
    printer->parsed_section = section.data;
    printer->sequence = alloc_one(struct trace_seq);
    trace_seq_init(printer->sequence);
    struct tracing_data tracing;
    tracing_data_parse(section, &tracing);

    pthread_mutex_lock(&parser_lock);
    tep_set_loglevel(TEP_LOG_NONE);
    struct tep_handle *tep = printer->tep = tep_alloc();
    if (tep) {
        tep_set_flag(tep, TEP_NSEC_OUTPUT);
        tep_set_file_bigendian(tep, tracing.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
        tep_set_long_size(tep, tracing.long_size);
        tep_set_page_size(tep, (int)tracing.page_size);
        tep_set_function_resolver(tep, name_kernel_function, printer);
        register_strings(tep, tracing.printk_formats);
        trace_formats_parse(tep, &tracing);
    }
    pthread_mutex_unlock(&parser_lock);
    tracing_data_free(&tracing);
}

struct tep_event *trace_printer_format(struct trace_printer *printer, struct worker *worker,
                                       const struct event *event)
{
    struct span section = worker->session->recording->features[FEATURE_TRACING_DATA];
    if (event->attr.type != PERF_TYPE_TRACEPOINT || !section.data)
        return NULL;
    if (printer->parsed_section != section.data)
        parse_formats(printer, section);
    return printer->tep ? tep_find_event(printer->tep, (int)event->attr.config) : NULL;
}

/* Leaves a copy, which is aligned, and has zeroes as far as the library can be led to read. */
static void load_sample(struct trace_printer *printer, struct worker *worker,
                        const struct observation *observation)
{
    printer->worker = worker;
    printer->observation = observation;
    if (!printer->data)
        printer->data = alloc_zeroed(TRACE_DATA_ROOM, 1);
    memcpy(printer->data, observation->sample.raw.data, observation->sample.raw.size);
}

void trace_printer_visit_fields(struct trace_printer *printer, struct worker *worker,
                                const struct observation *observation, trace_field_visitor *visit,
                                void *context)
{
    struct span raw = observation->sample.raw;
    struct tep_event *format = trace_printer_format(printer, worker, observation->sample.event);
    if (!format || !raw.size || !trace_fields_fit(format, raw))
        return;
    load_sample(printer, worker, observation);
    int flags = format->flags;
    format->flags |= trace_print_is_bounded(format, printer->data) ? 0 : TEP_EVENT_FL_FAILED;
    for (struct tep_format_field *field = format->format.fields; field; field = field->next) {
        trace_seq_reset(printer->sequence);
        tep_print_field_content(printer->sequence, printer->data, (int)raw.size, field);
        trace_seq_terminate(printer->sequence);
        visit(context, field->name, printer->sequence->buffer);
    }
    format->flags = flags;
    memset(printer->data, 0, raw.size);
}

void trace_printer_print(struct trace_printer *printer, struct worker *worker,
                         const struct observation *observation, bool raw, struct text *out)
{
    const struct sample *sample = &observation->sample;
    struct tep_event *format = trace_printer_format(printer, worker, sample->event);
    if (!format || !sample->raw.size)
        return;
    if (!trace_fields_fit(format, sample->raw)) {
        text_add(out, "[damaged tracepoint data]");
        return;
    }
    load_sample(printer, worker, observation);
    struct tep_record record = {
        .cpu = sample->origin.cpu, .size = (int)sample->raw.size, .data = printer->data};
    trace_seq_reset(printer->sequence);
    /* Even a list of the fields follows the print format, unless that is marked like this. */
    int flags = format->flags;
    bool is_bounded = trace_print_is_bounded(format, printer->data);
    format->flags |= is_bounded ? 0 : TEP_EVENT_FL_FAILED;
    if (raw || !is_bounded || tep_data_type(printer->tep, &record) != format->id)
        tep_record_print_fields(printer->sequence, &record, format);
    else
        tep_print_event(printer->tep, printer->sequence, &record, "%s", TEP_PRINT_INFO);
    format->flags = flags;
    memset(printer->data, 0, sample->raw.size);
    text_bytes(out, printer->sequence->buffer, printer->sequence->len);
}

void trace_printer_free(struct trace_printer *printer)
{
    if (printer->sequence)
        trace_seq_destroy(printer->sequence);
    free(printer->sequence);
    free(printer->data);
    if (printer->tep)
        tep_free(printer->tep);
    *printer = (struct trace_printer){0};
}
