/* The build writes command_list.h from every `const struct command NAME_command` under src/cmd. */
#include "cmd/command.h"

#define COMMAND(name) extern const struct command name##_command;
#include "command_list.h"
#undef COMMAND

#define COMMAND(name) &name##_command,
const struct command *const commands[] = {
#include "command_list.h"
    NULL,
};
