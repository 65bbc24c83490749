#include "perfdata/header.h"

#include "perfdata/features.h"

/* Before Linux 3.4. The layout is the same, but this magic does not tell the byte order. */
#define OLD_MAGIC "PERFFILE"

struct error *header_identify(struct span start, struct file_layout *layout)
{
    struct cursor cursor = cursor_over(start.data, start.size);
    u64 magic = cursor_u64(&cursor), header_size = cursor_u64(&cursor);
    if (!start.size)
        return error_new("the file is empty; record again");
    bool is_old = memcmp(&magic, OLD_MAGIC, sizeof(magic)) == 0;
    if (magic == __builtin_bswap64(FILE_MAGIC) || (is_old && header_size > UINT32_MAX))
        return error_new("recordings in the other byte order are not supported");
    if (magic != FILE_MAGIC && !is_old)
        return error_new("not a perf.data file: it does not start with PERFILE2");
    if (cursor.failed)
        return error_new("cut short at byte %zu, inside the header", start.size);
    *layout = (struct file_layout){.is_pipe = header_size == PIPE_HEADER_SIZE};
    return NULL;
}

static struct file_section read_section(struct cursor *cursor)
{
    u64 offset = cursor_u64(cursor);
    return (struct file_section){offset, cursor_u64(cursor)};
}

static struct cursor open_section(struct span file, struct file_section section)
{
    struct cursor whole = cursor_over(file.data, file.size);
    cursor_skip(&whole, section.offset);
    return cursor_split(&whole, section.size);
}

static struct error *parse_attrs(struct span file, const struct file_header *header,
                                 struct recording *recording)
{
    struct cursor attrs = open_section(file, header->attrs);
    if (attrs.failed || header->attr_size <= sizeof(struct file_section) ||
        header->attrs.size < header->attr_size)
        return error_new("the list of events at byte %" PRIu64 " is cut short or damaged",
                         header->attrs.offset);
    /* Each event could claim the whole file as its ids. */
    size_t id_budget = file.size;
    while (cursor_left(&attrs) >= header->attr_size) {
        struct event *event = NULL;
        TRY(recording_add_event(
            recording, cursor_span(&attrs, header->attr_size - sizeof(struct file_section)),
            &event));
        struct file_section place = read_section(&attrs);
        struct cursor ids = open_section(file, place);
        if (place.size && (ids.failed || __builtin_sub_overflow(id_budget, place.size, &id_budget)))
            return error_new("the ids of event %u, at byte %" PRIu64 ", are outside the file",
                             event->index, place.offset);
        while (cursor_left(&ids) >= sizeof(u64))
            recording_add_id(recording, event, cursor_u64(&ids));
    }
    return NULL;
}

static void parse_features(struct span file, const struct file_header *header,
                           struct recording *recording, struct notices *notices)
{
    struct cursor table = cursor_over(file.data, file.size);
    cursor_skip(&table, header->data.offset);
    cursor_skip(&table, header->data.size);
    if (table.failed)
        return;
    size_t budget = file.size;
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
        if (!(header->features[feature / 64] & BIT(feature % 64)))
            continue;
        struct file_section place = read_section(&table);
        struct cursor section = open_section(file, place);
        if (table.failed || section.failed || __builtin_sub_overflow(budget, place.size, &budget)) {
            notices_add(notices, "the recording is cut short after its samples: they are all "
                                 "there, but some of the header information is lost");
            return;
        }
        if (!recording_set_feature(recording, feature, cursor_span(&section, place.size)))
            notices_add(notices,
                        "the %s section at byte %" PRIu64 " is damaged, and was used only in part",
                        feature_name(feature), place.offset);
    }
}

struct error *header_parse(struct span file, struct file_layout *layout,
                           struct recording *recording, struct notices *notices)
{
    struct cursor cursor = cursor_over(file.data, file.size);
    struct file_header header = {0};
    header.magic = cursor_u64(&cursor);
    header.size = cursor_u64(&cursor);
    header.attr_size = cursor_u64(&cursor);
    header.attrs = read_section(&cursor);
    header.data = read_section(&cursor);
    header.event_types = read_section(&cursor);
    for (size_t i = 0; header.size >= sizeof(header) && i < COUNT_OF(header.features); i++)
        header.features[i] = cursor_u64(&cursor);
    if (cursor.failed)
        return error_new("cut short at byte %zu, inside the header", file.size);
    TRY(parse_attrs(file, &header, recording));
    if (header.data.offset > file.size)
        return error_new("cut short at byte %zu, before the first record", file.size);
    layout->data = header.data;
    layout->unfinished = header.data.size == 0;
    if (!layout->unfinished)
        parse_features(file, &header, recording, notices);
    return NULL;
}
