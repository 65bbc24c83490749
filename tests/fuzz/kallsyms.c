#include "fuzz.h"
#include "object/symbol_list.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    AUTO_TEXT contents = {0};
    struct symbol_table table = {.demangling = DEMANGLE_NOTHING};
    struct kallsyms_line line;
    text_bytes(&contents, data, size);
    for (size_t position = 0; kallsyms_next(&contents, &position, &line);)
        kallsyms_add_symbol(&table, &line, line.module ? 0 : UINT64_MAX);
    check_symbols(&table);
    return 0;
}
