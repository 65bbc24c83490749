#include "export/clean_text.h"

#include "base/json_text.h"

/* The length of the printable character at `at`, or 0 if there is none. */
static size_t character_length(const u8 *at)
{
    if (*at < 0x80)
        return *at >= ' ' && *at != 0x7f;
    size_t length = utf8_sequence_length(at);
    bool is_control = length == 2 && *at == 0xc2 && at[1] < 0xa0;
    bool xml_refuses = length == 3 && *at == 0xef && at[1] == 0xbf && at[2] >= 0xbe;
    return is_control || xml_refuses ? 0 : length;
}

void text_clean(struct text *out, const char *string)
{
    for (const u8 *at = (const u8 *)string; *at;) {
        size_t length = character_length(at);
        if (length)
            text_bytes(out, at, length);
        else
            text_format(out, "\\x%02x", *at);
        at += length ? length : 1;
    }
}

void text_markup(struct text *out, const char *clean, size_t size)
{
    for (const char *at = clean; at < clean + size; at++) {
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                             : *at == '"' ? "&quot;"
                                          : NULL;
        if (entity)
            text_add(out, entity);
        else
            text_char(out, *at);
    }
}
