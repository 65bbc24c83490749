#include "export/clean_text.h"

/* The length of the printable character at `at`, or 0 if there is none. */
static size_t character_length(const u8 *at)
{
    static const u32 least[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (*at < 0x80)
        return *at >= ' ' && *at != 0x7f;
    size_t length = *at < 0xc0 || *at >= 0xf8 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    u32 code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool xml_refuses = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code < least[length] || code > 0x10ffff || xml_refuses ? 0 : length;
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
