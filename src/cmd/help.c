#include "cmd/man_page.h"
#include "ui/output.h"

struct help_settings {
    bool roff, names_only;
};

static struct error *run(struct invocation *invocation, void *parsed)
{
    const struct help_settings *settings = parsed;
    AUTO_TEXT help = {0};
    const struct command *chosen = NULL;
    if (invocation->argument_count)
        TRY(command_find(invocation->arguments[0], &chosen));
    if (chosen || settings->roff) {
        (settings->roff ? man_page_write : command_describe)(chosen, &help);
        return output_flush(&help);
    }
    if (settings->names_only) {
        for (const struct command *const *command = commands; *command; command++)
            text_format(&help, "%s%c", (*command)->name, command[1] ? ' ' : '\n');
        return output_flush(&help);
    }
    text_add(&help, "\n usage: sear [--version] [--help] [--buildid-dir DIR] COMMAND [ARGS]\n\n");
    for (const struct command *const *command = commands; *command; command++)
        text_format(&help, "   %-15s %s\n", (*command)->name, (*command)->summary);
    text_add(&help, "\n 'sear help COMMAND' lists a command's options.\n\n");
    return output_flush(&help);
}

#define SETTINGS struct help_settings
static const struct option options[] = {
    OPT_FLAG(0, "roff", roff, "print the man page's source"),
    OPT_FLAG(0, "list-cmds", names_only, "print only the names of the commands"),
    OPT_END,
};

const struct command help_command = {
    .name = "help",
    .summary = "List the commands, or one command's options",
    .arguments = "[<command>]",
    .syntax = {options},
    .settings_size = sizeof(struct help_settings),
    .run = run,
};
