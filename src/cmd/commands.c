#include "cmd/command.h"

extern const struct command help_command;
//Xextern const struct command record_command;
extern const struct command report_command;
extern const struct command script_command;
extern const struct command version_command;

const struct command *const commands[] = {
    // clang-format off
    &help_command,
//X    &record_command,
    &report_command,
    &script_command,
    &version_command,
    NULL,
    // clang-format on
};
