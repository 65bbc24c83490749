/* A recording of system calls and tracepoints, through trace. */
#include "command.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    run_command_lines((const char *[]){"trace -S --errno-summary -o /dev/null", NULL}, data, size);
    return 0;
}
