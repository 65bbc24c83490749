#include "session/trace_text.h"

#include "base/words.h"
#include "perfdata/tracing_data.h"
#include "session/trace_format.h"

#include <traceevent/event-parse.h>

/* libtraceevent's parser keeps its state in globals. */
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

/* libtraceevent divides without looking, so a divisor must be a number that is not zero. */
static bool may_divide_by_zero(const struct tep_print_arg *argument)
{
    for (bool may = false; argument; argument = argument->next) {
        switch (argument->type) {
        case TEP_PRINT_OP: {
            const struct tep_print_arg *right = argument->op.right;
            bool divides = argument->op.op && (*argument->op.op == '/' || *argument->op.op == '%');
            bool by_number = right && right->type == TEP_PRINT_ATOM && right->atom.atom &&
                             strtoull(right->atom.atom, NULL, 0);
            may = (divides && !by_number) || may_divide_by_zero(argument->op.left) ||
                  may_divide_by_zero(right);
            break;
        }
        case TEP_PRINT_TYPE:
            may = may_divide_by_zero(argument->typecast.item);
            break;
        case TEP_PRINT_FLAGS:
            may = may_divide_by_zero(argument->flags.field);
            break;
        case TEP_PRINT_SYMBOL:
            may = may_divide_by_zero(argument->symbol.field);
            break;
        case TEP_PRINT_HEX:
        case TEP_PRINT_HEX_STR:
            may = may_divide_by_zero(argument->hex.field) || may_divide_by_zero(argument->hex.size);
            break;
        case TEP_PRINT_INT_ARRAY:
            may = may_divide_by_zero(argument->int_array.count) ||
                  may_divide_by_zero(argument->int_array.el_size);
            break;
        case TEP_PRINT_FUNC:
            may = may_divide_by_zero(argument->func.args);
            break;
        default:
            break;
        }
        if (may)
            return true;
    }
    return false;
}

/* The library lists the fields of an event that is marked like this, and says so. */
static void disarm_formats(struct tep_handle *tep)
{
    for (int i = 0; i < tep_get_events_count(tep); i++) {
        struct tep_event *format = tep_get_event(tep, i);
        if (!(format->flags & TEP_EVENT_FL_FAILED) && may_divide_by_zero(format->print_fmt.args))
            format->flags |= TEP_EVENT_FL_FAILED;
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
        vec_each (format, &tracing.formats) {
            AUTO_TEXT safe = {0};
            trace_format_vet(format->text, &safe);
            if (safe.size)
                tep_parse_event(tep, safe.data, safe.size, format->system);
        }
        disarm_formats(tep);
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

/* libtraceevent reads fields wherever the format and the data say that they are. */
static bool fields_fit(struct tep_event *format, const struct tep_format_field *field,
                       struct span raw)
{
    for (; field; field = field->next) {
        if (field->offset < 0 || field->size < 0 ||
            (size_t)field->offset + (size_t)field->size > raw.size)
            return false;
        if (!(field->flags & TEP_FIELD_IS_DYNAMIC) || field->size != sizeof(u32))
            continue;
        u64 place = tep_read_number(format->tep, raw.data + field->offset, sizeof(u32));
        u64 base = field->flags & TEP_FIELD_IS_RELATIVE ? (u64)field->offset + sizeof(u32) : 0;
        if (base + (place & 0xffff) + (place >> 16) > raw.size)
            return false;
    }
    return true;
}

void trace_printer_print(struct trace_printer *printer, struct worker *worker,
                         const struct observation *observation, bool raw, struct text *out)
{
    const struct sample *sample = &observation->sample;
    struct tep_event *format = trace_printer_format(printer, worker, sample->event);
    if (!format || !sample->raw.size)
        return;
    if (!fields_fit(format, format->format.common_fields, sample->raw) ||
        !fields_fit(format, format->format.fields, sample->raw)) {
        text_add(out, "[damaged tracepoint data]");
        return;
    }
    printer->worker = worker;
    printer->observation = observation;
    /* A copy, which is aligned and has a NUL after its last string. */
    AUTO_TEXT data = {0};
    text_bytes(&data, sample->raw.data, sample->raw.size);
    text_u64(&data, 0);
    struct tep_record record = {
        .cpu = sample->origin.cpu, .size = (int)sample->raw.size, .data = data.data};
    trace_seq_reset(printer->sequence);
    if (raw || tep_data_type(printer->tep, &record) != format->id)
        tep_record_print_fields(printer->sequence, &record, format);
    else
        tep_print_event(printer->tep, printer->sequence, &record, "%s", TEP_PRINT_INFO);
    text_bytes(out, printer->sequence->buffer, printer->sequence->len);
}

void trace_printer_free(struct trace_printer *printer)
{
    if (printer->sequence)
        trace_seq_destroy(printer->sequence);
    free(printer->sequence);
    if (printer->tep)
        tep_free(printer->tep);
    *printer = (struct trace_printer){0};
}
