#include "perfdata/recording.h"

#include "perfdata/event_name.h"

struct recording *recording_new(void)
{
    struct recording *recording = alloc_one(struct recording);
    recording->machine = recording->os_release = recording->cpuid = "";
    return recording;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    vec_each (event, &recording->events)
        vec_free(&(*event)->ids);
    vec_free(&recording->events);
    vec_free(&recording->build_ids);
    vec_free(&recording->split_record);
    map_free(&recording->events_by_id);
    arena_free(&recording->arena);
    free(recording);
}

static void locate_ids(struct recording *recording, u64 type)
{
    recording->sample_id_position = recording->trailer_id_position = -1;
    if (type & PERF_SAMPLE_IDENTIFIER) {
        recording->sample_id_position = 0;
        recording->trailer_id_position = 1;
    } else if (type & PERF_SAMPLE_ID) {
        recording->sample_id_position = __builtin_popcountll(
            type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
        recording->trailer_id_position =
            1 + __builtin_popcountll(type & (PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID));
    }
}

struct error *recording_add_event(struct recording *recording, struct span attr,
                                  struct event **added)
{
    if (recording->events.count == MAX_EVENTS)
        return error_new("more than %d events", MAX_EVENTS);
    if (attr.size < PERF_ATTR_SIZE_VER0)
        return error_new("an event's attr is only %zu bytes", attr.size);
    struct event *event = arena_one(&recording->arena, struct event);
    memcpy(event->attr_bytes, attr.data, MIN(attr.size, sizeof(event->attr_bytes)));
    size_t own_size = event->attr.size ? event->attr.size : PERF_ATTR_SIZE_VER0;
    own_size = MIN(MAX(own_size, PERF_ATTR_SIZE_VER0), MIN(attr.size, MAX_ATTR_SIZE));
    memset(event->attr_bytes + own_size, 0, MAX_ATTR_SIZE - own_size);
    event->attr.size = (u32)own_size;

    AUTO_TEXT name = {0};
    event_name_from_attr(&name, &event->attr);
    event->name = arena_string(&recording->arena, text_string(&name));
    event->name_is_derived = true;
    event->index = (u32)recording->events.count;
    event->leader = event;
    event->group_size = 1;
    if (!recording->events.count)
        locate_ids(recording, event->attr.sample_type);
    vec_push(&recording->events, event);
    *added = event;
    return NULL;
}

void recording_add_id(struct recording *recording, struct event *event, u64 id)
{
    vec_push(&event->ids, id);
    map_slot(&recording->events_by_id, id, 0)->pointer = event;
}

void recording_name_event(struct recording *recording, struct event *event, const char *name)
{
    event->name = arena_string(&recording->arena, name);
    event->name_is_derived = false;
}

struct error *recording_copy_event(struct recording *recording, const struct event *original,
                                   struct event **added)
{
    TRY(recording_add_event(recording, (struct span){original->attr_bytes, original->attr.size},
                            added));
    vec_each (id, &original->ids)
        recording_add_id(recording, *added, *id);
    recording_name_event(recording, *added, original->name);
    return NULL;
}

bool recording_group_events(struct recording *recording, u32 first, u32 count, const char *name)
{
    if (!count || (u64)first + count > recording->events.count)
        return false;
    struct event **members = recording->events.items + first;
    for (u32 i = 0; i < count; i++)
        if (members[i]->leader->index < first ||
            members[i]->index + members[i]->group_size > first + count)
            return false;
    for (u32 i = 0; i < count; i++) {
        members[i]->leader = members[0];
        members[i]->group_size = i ? 1 : count;
    }
    members[0]->group_name = name ? arena_string(&recording->arena, name) : NULL;
    return true;
}

const struct event *recording_event_among_many(const struct recording *recording,
                                               const struct record *record)
{
    if (!recording->events.count)
        return NULL;
    const struct event *first = recording->events.items[0];
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    int word_count = (record->size - (int)sizeof(*record)) / 8;
    if (recording->sample_id_position < 0 || !(is_sample || first->attr.sample_id_all))
        return first;
    int position =
        is_sample ? recording->sample_id_position : word_count - recording->trailer_id_position;
    u64 id = position >= 0 && position < word_count
                 ? ((const unaligned_u64 *)record->body)[position]
                 : 0;
    /* Records that a tool made up carry id 0. */
    const struct event *event = id ? recording_event_by_id(recording, id) : first;
    return event || is_sample ? event : first;
}

u64 recording_sample_type(const struct recording *recording)
{
    u64 type = 0;
    vec_each (event, &recording->events)
        type |= (*event)->attr.sample_type;
    return type;
}
