/* Tracepoints, probes and page faults as lines. */
#include "cmd/trace/trace.h"

#include <traceevent/event-parse.h>

static u64 read_number(const struct tep_format_field *field, struct span raw, u64 offset, u64 size)
{
    u64 aligned = 0;
    if (size > sizeof(aligned) || !size || offset > raw.size || size > raw.size - offset)
        return 0;
    memcpy(&aligned, raw.data + offset, size);
    u64 value = tep_read_number(field->event->tep, &aligned, (int)size), sign = BIT(size * 8 - 1);
    return field->flags & TEP_FIELD_IS_SIGNED ? (value ^ sign) - sign : value;
}

u64 field_number(const struct tep_format_field *field, struct span raw, size_t index)
{
    u64 size = field->flags & TEP_FIELD_IS_ARRAY && field->arraylen
                   ? (u32)field->size / field->arraylen
                   : (u32)field->size;
    return read_number(field, raw, (u32)field->offset + index * size, size);
}

struct span field_bytes(const struct tep_format_field *field, struct span raw)
{
    u64 offset = (u32)field->offset, size = (u32)field->size;
    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        u64 place = read_number(field, raw, offset, size);
        offset = (u16)place + (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
        size = (u16)(place >> 16);
    }
    return offset < raw.size ? (struct span){raw.data + offset, MIN(size, raw.size - offset)}
                             : (struct span){0};
}

static void add_array(const struct tep_format_field *field, struct span raw, struct text *out)
{
    const size_t most = 32;
    struct span bytes = field_bytes(field, raw);
    if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char"))
        return text_quoted(out, bytes);
    bool is_bytes = field->flags & TEP_FIELD_IS_DYNAMIC || !field->arraylen;
    size_t count = is_bytes ? bytes.size : field->arraylen;
    text_char(out, '[');
    for (size_t i = 0; i < MIN(count, most); i++)
        text_format(out, "%s%#" PRIx64, i ? ", " : "",
                    is_bytes ? bytes.data[i] : field_number(field, raw, i));
    text_add(out, count > most ? ", ...]" : "]");
}

static void add_fields(const struct tracer *tracer, const struct traced_thread *thread,
                       const struct traced_event *event, struct span raw, struct text *out)
{
    size_t start = out->size;
    const struct parameter *parameter = event->fields;
    for (const struct tep_format_field *field = event->format->format.fields; field;
         field = field->next, parameter++) {
        if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) {
            text_format(out, "%s%s: ", out->size > start ? ", " : "", field->name);
            add_array(field, raw, out);
        } else if (!string_equals(field->name, "__syscall_nr")) {
            tracer_add_value(tracer, thread, parameter, field_number(field, raw, 0), start, out);
        }
    }
}

static void add_function(struct worker *worker, const struct observation *observation,
                         struct text *out)
{
    struct frame *frame = worker_locate_sample(worker, observation, USE_FRAME)->frame;
    const struct symbol *symbol = frame_symbol(frame);
    if (symbol)
        text_format(out, "%s+0x%" PRIx64, symbol->name, frame_address(frame) - symbol->start);
    else
        text_format(out, "0x%" PRIx64, frame ? frame->offset : observation->sample.ip);
}

static void add_fault(struct worker *worker, const struct observation *observation, bool is_major,
                      struct text *out)
{
    const struct sample *sample = &observation->sample;
    const struct mapping *mapping = space_find(observation->snapshot.user_space, sample->addr);
    text_add(out, is_major ? "majfault [" : "minfault [");
    add_function(worker, observation, out);
    text_format(out, "] => %s%s0x%" PRIx64 " (%c%c)", mapping ? mapping->object->recorded.path : "",
                mapping ? "@" : "", sample->addr - (mapping ? mapping->bias : 0),
                mapping ? 'd' : '?', sample->cpumode == PERF_RECORD_MISC_KERNEL ? 'k' : '.');
}

void tracer_show_event(struct worker *worker, const struct observation *observation,
                       struct traced_thread *thread, struct traced_event *event)
{
    struct tracer *tracer = worker->state;
    const struct sample *sample = &observation->sample;
    struct text *out = worker->out;
    bool is_fault = event->role == ROLE_FAULT;
    bool is_major = sample->event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
    thread->major_faults += is_fault && is_major;
    thread->minor_faults += is_fault && !is_major;
    if (!event->left || tracer->settings->only_summary)
        return;
    tracer_interrupt(tracer, out);
    if (!tracer_prepare_stack(worker, observation))
        return;
    event->left--;
    size_t start = out->size;
    tracer_begin_line(tracer, thread, sample->origin.time, is_fault ? 0 : NO_DURATION, out);
    if (is_fault) {
        add_fault(worker, observation, is_major, out);
    } else {
        text_add(out, sample->event->name);
        text_char(out, '(');
        if (event->format && tracer->settings->uses_print_format)
            trace_printer_print(&tracer->printer, worker, observation, false, out);
        else if (event->format)
            add_fields(tracer, thread, event, sample->raw, out);
        text_char(out, ')');
    }
    tracer_end_line(tracer, start, out);
}
