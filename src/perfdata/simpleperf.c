#include "perfdata/simpleperf.h"

#include "base/words.h"
#include "perfdata/features.h"

/* A line is NAME,TYPE,CONFIG. */
static void name_event(struct recording *recording, struct event *event, const char *line)
{
    AUTO_WORDS parts = {0};
    u64 type, config;
    words_split(&parts, line, ",");
    if (event->name_is_derived && parts.count == 3 && parse_u64(parts.items[1], &type) &&
        parse_u64(parts.items[2], &config) && event->attr.type == type &&
        event->attr.config == config)
        recording_name_event(recording, event, parts.items[0]);
}

void simpleperf_name_events(struct recording *recording)
{
    struct cursor section = recording_feature(recording, SIMPLEPERF_FEATURE_META_INFO);
    AUTO_WORDS lines = {0};
    while (cursor_left(&section)) {
        const char *key = cursor_string(&section), *value = cursor_string(&section);
        if (string_equals(key, "event_type_info"))
            words_split(&lines, value, "\n");
    }
    /* The lines are in the order of the events. */
    for (size_t i = 0; i < MIN(lines.count, recording->events.count); i++)
        name_event(recording, recording->events.items[i], lines.items[i]);
}

void simpleperf_add_ids(struct recording *recording, const struct record *record)
{
    struct cursor cursor = record_cursor(record);
    for (u64 count = cursor_u64(&cursor); count && cursor_left(&cursor); count--) {
        u64 index = cursor_u64(&cursor), id = cursor_u64(&cursor);
        if (!cursor.failed && index < recording->events.count &&
            !recording_event_by_id(recording, id))
            recording_add_id(recording, recording->events.items[index], id);
    }
}
