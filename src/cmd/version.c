#include "cmd/command.h"
#include "perfdata/format.h"
#include "ui/output.h"

static struct error *run(UNUSED struct invocation *invocation, UNUSED void *settings)
{
    AUTO_TEXT text = {0};
    text_add(&text, "perf version " TOOL_VERSION "\n");
    return output_flush(&text);
}

static const struct option options[] = {OPT_END};

const struct command version_command = {
    .name = "version",
    .summary = "Show the version",
    .syntax = {options, "build-options"},
    .run = run,
};
