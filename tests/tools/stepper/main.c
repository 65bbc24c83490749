#include "stepper.h"

#include "cmd/options.h"

#include <unistd.h>

#define SETTINGS struct settings
static const struct option options[] = {
    OPT_STRING('o', "output", output, "file", "the recording"),
    OPT_STRING(0, "truth", truth, "file", "what really happened"),
    OPT_STRING(0, "run", saved_run, "file", "keep the steps here, or take them from here"),
    OPT_NUMBER(0, "attach", attach, "tid", "follow a running thread, not a command"),
    OPT_NUMBER(0, "steps", step_limit, "n", "with --attach, stop after this many instructions"),
    OPT_NUMBER(0, "repeat", repeats, "n", "write the run this many times over"),
    OPT_FLAG(0, "real-tsc", real_tsc, "stamp with the processor's TSC, as a JIT's dump is"),
    OPT_NUMBER(0, "ring", ring_size, "n", "the entries in the LBR"),
    OPT_NUMBER(0, "period", period, "n", "the instructions between LBR samples"),
    OPT_FLAG(0, "noretcomp", no_return_compression, "give every return's target"),
    OPT_FLAG(0, "timing", timing, "add MTC and CYC packets"),
    OPT_FLAG(0, "timeless", timeless, "leave TSC packets out"),
    OPT_FLAG(0, "per-cpu", per_cpu, "trace two CPUs, between which the threads swap halfway"),
    OPT_FLAG(0, "snapshots", snapshots, "store the trace as pieces that overlap"),
    OPT_FLAG(0, "in-samples", in_samples, "store such pieces inside samples"),
    OPT_FLAG(0, "straddle", straddles, "cut the trace into pieces in the middle of packets"),
    OPT_FLAG(0, "overflow", overflow, "lose a stretch of the trace"),
    OPT_END,
};

static struct error *write_recording(struct output *output, const char *mode)
{
    if (string_equals(mode, "branches") || string_equals(mode, "calls"))
        TRY(write_lbr(output, string_equals(mode, "calls")));
    else if (string_equals(mode, "pt"))
        TRY(write_pt(output));
    else if (string_equals(mode, "bts"))
        TRY(write_bts(output));
    else
        return error_new("there is no mode '%s'", mode);
    return writer_finish(output->writer);
}

static struct error *run_stepper(char **argv, struct stepped_run *run)
{
    struct settings settings = {.output = "perf.data", .repeats = 1, .ring_size = 32, .period = 97};
    struct parsed_words rest = {0};
    if (argv[1])
        TRY(options_parse(&(struct option_syntax){options, "", true}, &settings, argv + 2, &rest));
    bool is_saved = settings.saved_run && access(settings.saved_run, R_OK) == 0;
    if (!rest.count && !settings.attach && !is_saved)
        return error_new("usage: stepper branches|calls|pt|bts [OPTIONS] COMMAND");
    TRY(is_saved ? run_load(run, settings.saved_run) : step_program(&settings, rest.words, run));
    if (settings.saved_run && !is_saved)
        TRY(run_save(run, settings.saved_run));
    struct output output = {&settings, run, recording_new(), .fd = -1};
    output.truth = settings.truth ? fopen(settings.truth, "we") : NULL;
    struct error *error = write_recording(&output, argv[1]);
    if (output.truth)
        fclose(output.truth);
    close(output.fd);
    writer_free(output.writer);
    recording_free(output.recording);
    text_free(&output.records);
    return error;
}

int main(UNUSED int argc, char **argv)
{
    struct stepped_run run = {0};
    struct error *error = run_stepper(argv, &run);
    if (error)
        fprintf(stderr, "stepper: %s\n", error->message);
    vec_each (thread, &run.threads)
        vec_free(&thread->steps);
    vec_free(&run.threads);
    vec_free(&run.mappings);
    arena_free(&run.arena);
    return error_discard(error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
