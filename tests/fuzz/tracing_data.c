/* Whatever is parsed can be encoded, and then parses to the same formats. */
#include "perfdata/tracing_data.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    struct tracing_data first, second;
    AUTO_TEXT section = {0};
    tracing_data_parse((struct span){data, size}, &first);
    tracing_data_encode(&first, &section);
    check(tracing_data_parse(text_span(&section), &second));
    check(first.formats.count == second.formats.count);
    vec_each (format, &first.formats)
        check(tracing_data_find(&second, format->id));
    tracing_data_free(&first);
    tracing_data_free(&second);
    return 0;
}
