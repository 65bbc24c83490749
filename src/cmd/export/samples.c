#include "cmd/export/export.h"
#include "export/sample_json.h"

static struct error *write_text(void *file, struct span text)
{
    return output_file_write(file, text);
}

struct error *export_samples(const struct analysis_settings *settings, bool with_source,
                             struct output_file *file, struct notices *notices, u64 *count)
{
    AUTO_ANALYSIS analysis = {0};
    TRY(analysis_open(&analysis, settings, notices));
    struct sample_json json = {&analysis.filter,    with_source, analysis.inlining,
                               settings->max_stack, file,        write_text};
    struct consumer consumer;
    TRY(sample_json_begin(&json, analysis.session, &consumer));
    TRY(analysis_run(&analysis, &consumer));
    *count += json.sample_count;
    return sample_json_end(&json);
}
