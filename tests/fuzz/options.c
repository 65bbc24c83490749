/* Each line of the input is a word, and every command's options are parsed from them. */
#include "cmd/command.h"
#include "fuzz.h"

static void parse(const struct command *command, const words *typed)
{
    AUTO_FREE void *settings = alloc_zeroed(1, command->settings_size + 1);
    AUTO_FREE char **argv = alloc_array(char *, typed->count + 1);
    for (size_t i = 0; i < typed->count; i++)
        argv[i] = typed->items[i];
    struct parsed_words rest;
    if (error_discard(options_parse(&command->syntax, settings, argv, &rest)))
        check((size_t)rest.count <= typed->count && !rest.words[rest.count]);
    if (command->free_settings)
        command->free_settings(settings);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    AUTO_FREE char *text = alloc_substring((const char *)data, size);
    AUTO_WORDS typed = {0};
    words_split(&typed, text, "\n");
    for (const struct command *const *command = commands; *command; command++)
        parse(*command, &typed);
    return 0;
}
