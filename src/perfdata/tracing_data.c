#include "perfdata/tracing_data.h"

#include "base/cursor.h"
#include "base/words.h"

#define MAGIC "\027\010Dtracing"
#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* The rest of the line that follows `label`. */
static struct span labelled(struct span text, const char *label)
{
    const u8 *found = text.size ? memmem(text.data, text.size, label, strlen(label)) : NULL;
    if (!found)
        return (struct span){(const u8 *)"", 0};
    const u8 *start = found + strlen(label), *end = start;
    while (end < text.data + text.size && *end != '\n')
        end++;
    return (struct span){start, (size_t)(end - start)};
}

void tracing_data_add_format(struct tracing_data *tracing, const char *system, struct span text)
{
    struct tracepoint_format format = {system, labelled(text, "name: "), text, 0};
    struct span digits = labelled(text, "\nID: ");
    AUTO_FREE char *id = alloc_substring((const char *)digits.data, digits.size);
    if (parse_u64(id, &format.id))
        vec_push(&tracing->formats, format);
}

static void parse_system(struct cursor *cursor, struct tracing_data *tracing, const char *system)
{
    for (u32 count = cursor_u32(cursor); count && !cursor->failed; count--)
        tracing_data_add_format(tracing, system, cursor_span(cursor, cursor_u64(cursor)));
}

static struct span parse_header_file(struct cursor *cursor)
{
    cursor_string(cursor);
    return cursor_span(cursor, cursor_u64(cursor));
}

bool tracing_data_parse(struct span section, struct tracing_data *tracing)
{
    *tracing = (struct tracing_data){0};
    struct cursor cursor = cursor_over(section.data, section.size);
    if (!string_starts(cursor_string(&cursor), MAGIC))
        return false;
    tracing->big_endian = cursor_u8(&cursor);
    cursor.swapped = tracing->big_endian != HOST_IS_BIG_ENDIAN;
    tracing->long_size = cursor_u8(&cursor);
    tracing->page_size = cursor_u32(&cursor);
    tracing->header_page = parse_header_file(&cursor);
    tracing->header_event = parse_header_file(&cursor);
    parse_system(&cursor, tracing, "ftrace");
    for (u32 count = cursor_u32(&cursor); count && !cursor.failed; count--)
        parse_system(&cursor, tracing, cursor_string(&cursor));
    cursor_skip(&cursor, cursor_u32(&cursor)); /* kallsyms, empty since Linux 3.2 */
    tracing->printk_formats = cursor_span(&cursor, cursor_u32(&cursor));
    return !cursor.failed;
}

const struct tracepoint_format *tracing_data_find(const struct tracing_data *tracing, u64 id)
{
    vec_each (format, &tracing->formats)
        if (format->id == id)
            return format;
    return NULL;
}

static void encode_name(struct text *section, const char *name)
{
    text_bytes(section, name, strlen(name) + 1);
}

static void encode_file(struct text *section, struct span file)
{
    text_u64(section, file.size);
    text_bytes(section, file.data, file.size);
}

void tracing_data_encode(const struct tracing_data *tracing, struct text *section)
{
    encode_name(section, MAGIC "0.6");
    text_char(section, HOST_IS_BIG_ENDIAN);
    text_char(section, (char)tracing->long_size);
    text_u32(section, tracing->page_size);
    encode_name(section, "header_page");
    encode_file(section, tracing->header_page);
    encode_name(section, "header_event");
    encode_file(section, tracing->header_event);
    /* A system may appear many times, so each format is written as a system of its own. */
    text_u32(section, 0);
    text_u32(section, (u32)tracing->formats.count);
    vec_each (format, &tracing->formats) {
        encode_name(section, format->system);
        text_u32(section, 1);
        encode_file(section, format->text);
    }
    text_u32(section, 0);
    text_u32(section, (u32)tracing->printk_formats.size);
    text_bytes(section, tracing->printk_formats.data, tracing->printk_formats.size);
    text_u64(section, 0); /* saved command lines */
}

void tracing_data_free(struct tracing_data *tracing)
{
    vec_free(&tracing->formats);
}
