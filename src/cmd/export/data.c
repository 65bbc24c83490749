/* perf data convert --to-json */
#include "cmd/export/export.h"
#include "ui/output.h"

#include <unistd.h>

struct data_settings {
    struct analysis_settings analysis;
    const char *json;
};

#define SETTINGS struct data_settings
static const struct option options[] = {
    OPT_STRING(0, "to-json", json, "file", "write every sample to this file"),
    OPT_FLAG('f', "force", analysis.force, "replace that file, and read another user's recording"),
    OPT_TABLE(analysis, input_options),
    OPT_END,
};

static struct error *run(struct invocation *invocation, void *parsed)
{
    struct data_settings *settings = parsed;
    if (invocation->argument_count != 1 || !string_equals(invocation->arguments[0], "convert") ||
        !settings->json)
        return error_new("the one form of this command is: sear data convert --to-json FILE");
    if (!settings->analysis.force && !access(settings->json, F_OK))
        return error_new("%s exists; --force replaces it", settings->json);
    const char *inputs[] = {analysis_input(&settings->analysis).path, NULL};
    settings->analysis.show_inline = CHOICE_NO;
    struct output_file file;
    u64 count = 0;
    TRY(output_file_open(&file, settings->json, inputs));
    TRY(output_file_finish(
        &file, export_samples(&settings->analysis, false, &file, &invocation->notices, &count)));
    output_status("[ perf data convert: Converted '%s' into JSON data '%s' ]", *inputs,
                  settings->json);
    output_status("[ perf data convert: Converted and wrote %.3f MB (%" PRIu64 " samples) ]",
                  (double)file.size / (double)MIB, count);
    return NULL;
}

const struct command data_command = {
    .name = "data",
    .summary = "Convert a recording to JSON",
    .arguments = "convert",
    .syntax = {options, "to-ctf tod all"},
    .settings_size = sizeof(struct data_settings),
    .run = run,
};
