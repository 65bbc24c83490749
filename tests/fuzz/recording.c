/* A whole recording, through the reader and the session to the text of script and report. */
#include "base/file.h"
#include "cmd/command.h"
#include "fuzz.h"

#include <sys/mman.h>

static const char *const command_lines[] = {
    "script --header -I --show-mmap-events --show-task-events --show-lost-events",
    "report --stdio",
    "report --stdio --no-children -g folded -s pid,cpu,time,sym",
};

static void run(const char *line, int fd)
{
    /* --symfs keeps the paths in the input from reaching this machine's files. */
    AUTO_FREE char *whole = alloc_format("%s --symfs /dev/null -i /proc/self/fd/%d", line, fd);
    char *argv[20], *rest = whole;
    for (size_t i = 0; (argv[i] = strsep(&rest, " "));)
        i++;
    const struct command *command = NULL;
    struct invocation invocation = {.command_line = argv, .notices = NOTICES_INIT};
    check(!command_find(argv[0], &command));
    error_free(command_run(command, &invocation, argv + 1));
    /* Only a mistake in the command line sets this. */
    check(!invocation.exit_status);
    notices_free(&invocation.notices);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("perf.data", 0);
    check(file_write_all(fd, data, size));
    setenv("SEAR_WORKERS", "1", false);
    for (size_t i = 0; i < COUNT_OF(command_lines); i++)
        run(command_lines[i], fd);
    return 0;
}
