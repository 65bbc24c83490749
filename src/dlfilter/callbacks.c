/* What a filter can ask about the sample that it has. */
#include "arch/instruction.h"
#include "dlfilter/dlfilter.h"
#include "object/code.h"

static void describe_object(struct dlfilter *dlfilter, struct frame *frame,
                            struct perf_dlfilter_al *place)
{
    struct object *object = frame->object;
    if (dlfilter->recent_object != object) {
        const struct elf_file *image = object->recorded.build_id.size ? NULL : object_image(object);
        dlfilter->recent_object = object;
        dlfilter->recent_is_64_bit = object_code(object, frame->offset).is_64_bit;
        dlfilter->recent_build_id =
            image ? (struct build_id *)&image->build_id : &object->recorded.build_id;
    }
    bool is_short = object->recorded.kind == OBJECT_MODULE && !object->build_id_is_late;
    place->dso = is_short ? object->name : object->recorded.path;
    place->is_64_bit = dlfilter->recent_is_64_bit;
    place->buildid = dlfilter->recent_build_id->bytes;
    place->buildid_size = dlfilter->recent_build_id->size;
}

static struct perf_dlfilter_al describe(struct dlfilter *dlfilter, struct frame *frame, u64 address)
{
    struct perf_dlfilter_al place = {.size = sizeof(place), .addr = address};
    place.is_kernel_ip = address >> 63 || (frame && frame->object->recorded.kind >= OBJECT_KERNEL);
    if (!frame)
        return place;
    describe_object(dlfilter, frame, &place);
    place.addr = frame->offset;
    const struct symbol *symbol = frame_symbol(frame);
    if (symbol) {
        u64 inside = frame_address(frame) - symbol->start;
        place.sym = symbol->name;
        place.symoff = (u32)inside;
        place.sym_start = frame->offset - inside;
        place.sym_end = place.sym_start + (symbol->end - symbol->start);
        place.sym_binding = symbol->binding;
    }
    return place;
}

static struct frame *sampled_frame(const struct dlfilter *dlfilter)
{
    return dlfilter->observation
               ? worker_locate_sample(dlfilter->worker, dlfilter->observation, USE_FRAME)->frame
               : NULL;
}

static struct frame *frame_at(const struct dlfilter *dlfilter, u64 address)
{
    return dlfilter->observation
               ? worker_frame_anywhere(dlfilter->worker, dlfilter->observation, address)
               : NULL;
}

static const struct perf_dlfilter_al *resolve_ip(void *context)
{
    struct dlfilter *dlfilter = context;
    struct perf_dlfilter_al *place = &dlfilter->ip_place;
    if (!dlfilter->observation)
        return NULL;
    if (!place->size) {
        *place = describe(dlfilter, sampled_frame(dlfilter), dlfilter->sample.ip);
        place->comm = dlfilter->observation->snapshot.name->text;
        place->filtered = !dlfilter_sample_is_chosen(dlfilter);
    }
    return place;
}

static const struct perf_dlfilter_al *resolve_addr(void *context)
{
    struct dlfilter *dlfilter = context;
    u64 address = dlfilter->sample.addr;
    if (!dlfilter->observation || !dlfilter->sample.addr_correlates_sym)
        return NULL;
    if (!dlfilter->addr_place.size)
        dlfilter->addr_place = describe(dlfilter, frame_at(dlfilter, address), address);
    return &dlfilter->addr_place;
}

static char **give_arguments(void *context, int *count)
{
    const struct dlfilter *dlfilter = context;
    if (!count)
        return NULL;
    for (*count = 0; dlfilter->arguments[*count];)
        ++*count;
    return dlfilter->arguments;
}

static s32 resolve_address(void *context, __u64 address, struct perf_dlfilter_al *wanted)
{
    struct dlfilter *dlfilter = context;
    if (!dlfilter->observation || !wanted)
        return -1;
    struct perf_dlfilter_al place = describe(dlfilter, frame_at(dlfilter, address), address);
    /* A filter built for the first ABI has a shorter structure, on its stack. */
    place.size = wanted->size;
    memcpy(wanted, &place, MIN(place.size, sizeof(place)));
    return 0;
}

/* Everything that a place points to lives as long as the session. */
static void release_place(UNUSED void *context, UNUSED struct perf_dlfilter_al *place)
{
}

static const u8 *give_instruction(void *context, u32 *length)
{
    const struct dlfilter *dlfilter = context;
    const struct frame *frame = sampled_frame(dlfilter);
    if (!length)
        return NULL;
    *length = 0;
    if (!frame)
        return NULL;
    struct code code = object_code(frame->object, frame->offset);
    *length = instruction_decode(frame->object->store->arch, code.bytes, code.is_64_bit).length;
    return *length ? code.bytes.data : NULL;
}

static const char *give_source_line(void *context, u32 *number)
{
    if (!number)
        return NULL;
    struct source_line line = frame_line(sampled_frame(context));
    *number = line.line;
    return line.path;
}

/* A copy, since the ABI lets the filter write to it. */
static struct perf_event_attr *give_attr(void *context)
{
    struct dlfilter *dlfilter = context;
    if (!dlfilter->observation)
        return NULL;
    dlfilter->event = *dlfilter->observation->sample.event;
    return &dlfilter->event.attr;
}

static s32 copy_code(void *context, __u64 address, void *buffer, u32 size)
{
    const struct frame *frame = frame_at(context, address);
    struct span code = frame ? object_code(frame->object, frame->offset).bytes : (struct span){0};
    if (!code.size)
        return -1;
    size_t copied = MIN(code.size, MIN(size, INT32_MAX));
    memcpy(buffer, code.data, copied);
    return (s32)copied;
}

const struct perf_dlfilter_fns dlfilter_callbacks = {
    .resolve_ip = resolve_ip,
    .resolve_addr = resolve_addr,
    .args = give_arguments,
    .resolve_address = resolve_address,
    .insn = give_instruction,
    .srcline = give_source_line,
    .attr = give_attr,
    .object_code = copy_code,
    .al_cleanup = release_place,
};
