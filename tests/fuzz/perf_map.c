#include "fuzz.h"
#include "object/symbol_list.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    AUTO_TEXT contents = {0};
    struct symbol_table table = {.demangling = DEMANGLE_NOTHING};
    text_bytes(&contents, data, size);
    perf_map_parse(&contents, &table);
    check_symbols(&table);
    return 0;
}
