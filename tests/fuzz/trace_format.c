/* The check that stands between a recording's tracepoint formats and libtraceevent. */
#include "session/trace_format.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    AUTO_TEXT once = {0};
    AUTO_TEXT twice = {0};
    trace_format_vet((struct span){data, size}, &once);
    trace_format_vet(text_span(&once), &twice);
    check(once.size == twice.size && (!once.size || !memcmp(once.data, twice.data, once.size)));
    return 0;
}
