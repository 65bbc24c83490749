/* A whole recording, through the reader and the session to the text of script and report. */
#include "command.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static const char *const lines[] = {
        "script --header -I --show-mmap-events --show-task-events --show-lost-events" NO_FILES,
        "report --stdio" NO_FILES,
        "report --stdio --no-children -g folded -s pid,cpu,time,sym" NO_FILES,
        NULL,
    };
    run_command_lines(lines, data, size);
    return 0;
}
