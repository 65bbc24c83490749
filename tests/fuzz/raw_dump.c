/* The commands that look at every record of a recording, and not only at its samples. */
#include "command.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static const char *const lines[] = {"script -D" NO_FILES, "evlist -v --trace-fields",
                                        "evlist -g", NULL};
    run_command_lines(lines, data, size);
    return 0;
}
