#include "cmd/command.h"
#include "ui/output.h"

static struct error *run(struct invocation *invocation, UNUSED void *settings)
{
    AUTO_TEXT help = {0};
    if (invocation->argument_count) {
        const struct command *command = NULL;
        TRY(command_find(invocation->arguments[0], &command));
        command_describe(command, &help);
        return output_flush(&help);
    }
    text_add(&help, "\n usage: sear [--version] [--help] [--buildid-dir DIR] COMMAND [ARGS]\n\n");
    for (const struct command *const *command = commands; *command; command++)
        text_format(&help, "   %-15s %s\n", (*command)->name, (*command)->summary);
    text_add(&help, "\n 'sear help COMMAND' lists a command's options.\n\n");
    return output_flush(&help);
}

static const struct option options[] = {OPT_END};

const struct command help_command = {
    .name = "help",
    .summary = "List the commands, or one command's options",
    .arguments = "[<command>]",
    .syntax = {options},
    .run = run,
};
