#include "cmd/command.h"
#include "object/debuginfod.h"
#include "perfdata/format.h"
#include "pt/decoding.h"
#include "ui/output.h"

struct version_settings {
    bool build_options;
};

#define SETTINGS struct version_settings
static const struct option options[] = {
    OPT_FLAG(0, "build-options", build_options, "list what this build can do, under perf's names"),
    OPT_END,
};

static bool always(void)
{
    return true;
}

static bool never(void)
{
    return false;
}

static bool decodes_pt(void)
{
    return !pt_unavailable();
}

/* Tools search for these names. A library that is loaded on first use is looked for now. */
static const struct {
    const char *name;
    bool (*is_on)(void);
    const char *meaning;
} capabilities[] = {
    {"aio", always, "record --aio"},
    {"bpf", never, "BPF filters and off-CPU sampling"},
    {"debuginfod", debuginfod_is_installed, "downloading debug files"},
    {"dwarf", always, "source lines and inlined functions"},
    {"dwarf-unwind", always, "--call-graph dwarf"},
    {"libdw-dwarf-unwind", always, "unwind tables, read with libdw"},
    {"libelf", always, "symbols"},
    {"libipt", decodes_pt, "decoding Intel PT"},
    {"libperl", never, "script -s with Perl"},
    {"libpython", never, "script -s with Python"},
    {"libtraceevent", always, "tracepoints"},
    {"lzma", always, "xz modules and MiniDebugInfo"},
    {"zlib", always, "gzip modules"},
    {"zstd", always, "record -z"},
};

static struct error *run(UNUSED struct invocation *invocation, void *parsed)
{
    const struct version_settings *settings = parsed;
    AUTO_TEXT text = {0};
    text_add(&text, "perf version " TOOL_VERSION "\n");
    for (size_t i = 0; settings->build_options && i < COUNT_OF(capabilities); i++)
        text_format(&text, "%22s: [ %s ]  # %s\n", capabilities[i].name,
                    capabilities[i].is_on() ? "on " : "OFF", capabilities[i].meaning);
    return output_flush(&text);
}

const struct command version_command = {
    .name = "version",
    .summary = "Show the version",
    .syntax = {options},
    .settings_size = sizeof(struct version_settings),
    .run = run,
};
