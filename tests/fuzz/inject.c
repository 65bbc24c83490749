/* inject, with each transformation. */
#include "command.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static const char *const lines[] = {
        "inject -o /dev/null" NO_FILES,
        "inject -o /dev/null -b --buildid-all --mmap2-buildid-all --unwind -s" NO_FILES, NULL};
    run_command_lines(lines, data, size);
    return 0;
}
