#include "base/json_text.h"

size_t utf8_sequence_length(const u8 *at)
{
    size_t length = *at > 0xf4 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc2 ? 2 : 0;
    u8 lowest = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    u8 highest = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, lowest = 0x80, highest = 0xbf)
        if (at[i] < lowest || at[i] > highest)
            return 0;
    return length;
}

void text_json_string(struct text *out, const char *string)
{
    text_char(out, '"');
    for (const u8 *at = (const u8 *)string; *at;) {
        size_t length = *at < 0x80 ? 1 : utf8_sequence_length(at);
        bool opens_markup = *at == '<' && (at[1] == '/' || at[1] == '!');
        if (*at == '"' || *at == '\\')
            text_bytes(out, (char[]){'\\', (char)*at}, 2);
        else if (*at < ' ' || *at == 0x7f || opens_markup)
            text_format(out, "\\u%04x", *at);
        else if (length == 2 && *at == 0xc2 && at[1] < 0xa0)
            text_format(out, "\\u%04x", at[1]);
        else if (length)
            text_bytes(out, at, length);
        else
            text_add(out, "\\ufffd");
        at += MAX(length, 1);
    }
    text_char(out, '"');
}
