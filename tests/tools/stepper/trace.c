/* Intel PT and BTS recordings. The truth is the thread and address of each instruction. */
#include "pt_encoder.h"

#include "perfdata/features.h"

#define PMU_TYPE 9
#define PIECE_SIZE 3000
#define LARGE_PIECE_SIZE (256 * KIB)
#define OVERLAP 4096
#define STEPS_LOST 1000

#define CONFIG_CYC BIT(1)
#define CONFIG_MTC BIT(9)
#define CONFIG_TSC BIT(10)
#define CONFIG_NORETCOMP BIT(11)
#define CONFIG_MTC_PERIOD_SHIFT 14

struct queue {
    struct pt_encoder encoder;
    int cpu, tid;
};

struct trace_writer {
    struct output *output;
    const struct event *event, *tracker;
    VEC(struct queue) queues;
    struct text index;
    u64 index_count;
};

static void add_events(struct trace_writer *writer, const char *name, u64 config)
{
    const struct settings *settings = writer->output->settings;
    u64 fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                 (settings->timeless ? 0 : PERF_SAMPLE_TIME) |
                 (settings->per_cpu ? PERF_SAMPLE_CPU : 0);
    struct perf_event_attr attr = {PMU_TYPE, .config = config, .sample_period = 1,
                                   .sample_type = fields};
    writer->event = output_add_event(writer->output, &attr, name);
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = settings->in_samples ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
    attr.sample_type |= settings->in_samples ? PERF_SAMPLE_AUX : 0;
    attr.context_switch = settings->per_cpu;
    writer->tracker =
        output_add_event(writer->output, &attr, settings->in_samples ? "cpu-clock:u" : "dummy:u");
}

static struct error *begin(struct trace_writer *writer, u32 kind, struct span info)
{
    struct output *output = writer->output;
    TRY(output_begin(output));
    size_t start = record_begin(&output->records, RECORD_AUXTRACE_INFO, 0);
    text_u64(&output->records, kind);
    text_bytes(&output->records, info.data, info.size);
    record_end(&output->records, start);
    output_describe(output, writer->tracker);
    for (size_t i = 0; i < (output->settings->per_cpu ? 2 : output->run->threads.count); i++)
        vec_push(&writer->queues, {{output->settings},
                                   output->settings->per_cpu ? (int)i : -1,
                                   output->settings->per_cpu ? output->run->pid
                                                             : output->run->threads.items[i].tid});
    return NULL;
}

static void add_piece_in_sample(struct trace_writer *writer, const struct queue *queue,
                                struct span piece, u64 offset)
{
    const struct stepped_run *run = writer->output->run;
    struct text *out = &writer->output->records;
    size_t start = record_begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    const u64 fields[] = {writer->tracker->index + 1, 0, (u64)queue->tid << 32 | (u32)run->pid,
                          time_of(run->last_tsc) + offset, ALIGN_UP(piece.size, 8)};
    text_bytes(out, fields, sizeof(fields));
    text_bytes(out, piece.data, piece.size);
    text_repeat(out, 0, ALIGN_UP(piece.size, 8) - piece.size);
    record_end(out, start);
}

static struct error *add_piece(struct trace_writer *writer, const struct queue *queue,
                               struct span piece, u64 offset)
{
    struct output *output = writer->output;
    struct text *out = &output->records;
    TRY(output_flush_records(output));
    text_u64(&writer->index, writer_position(output->writer));
    size_t start = record_begin(out, RECORD_AUXTRACE, 0);
    const u64 place[] = {ALIGN_UP(piece.size, 8), offset, output->run->last_tsc};
    const s32 owner[] = {(s32)(queue - writer->queues.items), queue->tid, queue->cpu, 0};
    text_bytes(out, place, sizeof(place));
    text_bytes(out, owner, sizeof(owner));
    record_end(out, start);
    text_u64(&writer->index, out->size - start);
    writer->index_count++;
    text_bytes(out, piece.data, piece.size);
    text_repeat(out, 0, ALIGN_UP(piece.size, 8) - piece.size);
    return NULL;
}

static struct error *store_queue(struct trace_writer *writer, const struct queue *queue)
{
    const struct settings *settings = writer->output->settings;
    struct span bytes = text_span(&queue->encoder.bytes);
    size_t size = settings->repeats > 1 ? LARGE_PIECE_SIZE / 24 * 24 : PIECE_SIZE;
    size_t overlap = settings->snapshots || settings->in_samples ? OVERLAP : 0;
    const u64_vec *boundaries = &queue->encoder.boundaries;
    for (size_t at = 0, end, next = 0; at < bytes.size; at = end) {
        while (next < boundaries->count && boundaries->items[next] < at + size)
            next++;
        end = settings->straddles || !boundaries->count ? at + size
              : next < boundaries->count                ? boundaries->items[next]
                                                        : bytes.size;
        size_t start = at - MIN(at, overlap);
        struct span piece = {bytes.data + start, MIN(end, bytes.size) - start};
        if (settings->in_samples)
            add_piece_in_sample(writer, queue, piece, at);
        else
            TRY(add_piece(writer, queue, piece, start));
    }
    return output_flush_records(writer->output);
}

static struct error *finish(struct trace_writer *writer)
{
    struct error *error = NULL;
    vec_each (queue, &writer->queues) {
        error = error_first(error, store_queue(writer, queue));
        text_free(&queue->encoder.bytes);
        vec_free(&queue->encoder.returns);
        vec_free(&queue->encoder.boundaries);
    }
    AUTO_TEXT section = {0};
    text_u64(&section, writer->index_count);
    text_bytes(&section, writer->index.data, writer->index.size);
    recording_set_feature(writer->output->recording, FEATURE_AUXTRACE, text_span(&section));
    text_free(&writer->index);
    vec_free(&writer->queues);
    return error;
}

static void add_switch(struct trace_writer *writer, int tid, int cpu, u64 tsc, u16 misc)
{
    struct text *out = &writer->output->records;
    struct origin origin = {writer->output->run->pid, tid, cpu, time_of(tsc),
                            writer->tracker->index + 1};
    record_end_with_trailer(out, record_begin(out, PERF_RECORD_SWITCH, misc), writer->tracker,
                            &origin);
}

/* Encodes what the thread did from one time to another. */
static void encode_stretch(struct trace_writer *writer, struct queue *queue,
                           const struct stepped_thread *thread, const u64 times[2], u64 shift)
{
    const struct output *output = writer->output;
    const struct step *end = thread->steps.items + thread->steps.count, *last = NULL;
    const struct step *lost = thread->steps.items + thread->steps.count / 2;
    if (queue->cpu >= 0)
        add_switch(writer, thread->tid, queue->cpu, times[0] + shift, 0);
    for (const struct step *step = thread->steps.items; step < end; step++) {
        if (step->tsc < times[0] || step->tsc >= times[1])
            continue;
        /* What follows the last packet before an overflow cannot be known to have run. */
        if (output->settings->overflow && lost && step > lost && step + STEPS_LOST < end &&
            last->instruction.kind == INSTRUCTION_CONDITIONAL) {
            step += STEPS_LOST;
            pt_encode_overflow(&queue->encoder, step->ip);
            lost = NULL;
        }
        pt_encode_step(&queue->encoder, step, step->tsc + shift);
        if (output->truth)
            fprintf(output->truth, "%d %" PRIx64 "\n", thread->tid, step->ip);
        last = step;
    }
    if (last)
        pt_encode_stop(&queue->encoder, last->next_ip);
    if (queue->cpu >= 0)
        add_switch(writer, thread->tid, queue->cpu, times[1] - 2 + shift,
                   PERF_RECORD_MISC_SWITCH_OUT);
}

struct error *write_pt(struct output *output)
{
    const struct settings *settings = output->settings;
    const struct stepped_run *run = output->run;
    if (settings->per_cpu && run->threads.count > 2)
        return error_new("--per-cpu is for one thread or two");
    struct trace_writer writer = {output};
    add_events(&writer, "intel_pt//u",
               (settings->timeless ? 0 : CONFIG_TSC) |
                   (settings->no_return_compression ? CONFIG_NORETCOMP : 0) |
                   (settings->timing
                        ? CONFIG_MTC | CONFIG_CYC | PT_MTC_PERIOD << CONFIG_MTC_PERIOD_SHIFT
                        : 0));
    const u64 info[] = {PMU_TYPE,
                        TIME_SHIFT,
                        TIME_MULTIPLIER,
                        TIME_ZERO,
                        true,
                        CONFIG_TSC,
                        CONFIG_NORETCOMP,
                        settings->per_cpu ? 2 : 0,
                        settings->snapshots,
                        settings->per_cpu,
                        CONFIG_MTC,
                        15 << CONFIG_MTC_PERIOD_SHIFT,
                        PT_TSC_PER_CTC,
                        1,
                        CONFIG_CYC,
                        PT_NOMINAL_RATIO,
                        0,
                        0};
    TRY(begin(&writer, 1, (struct span){(const u8 *)info, sizeof(info)}));
    /* Counted times are multiples of 4, so this lies between two instructions. */
    u64 middle = settings->per_cpu ? (run->first_tsc + run->last_tsc) / 8 * 4 + 4 : run->last_tsc;
    const u64 times[] = {run->first_tsc, middle, run->last_tsc};
    for (u64 repeat = 0; repeat < settings->repeats; repeat++)
        for (size_t half = 0; half < 2; half++)
            for (size_t i = 0; i < run->threads.count; i++)
                encode_stretch(&writer,
                               &writer.queues.items[settings->per_cpu ? (i + half) % 2 : i],
                               &run->threads.items[i], times + half,
                               repeat * (run->last_tsc - run->first_tsc));
    return finish(&writer);
}

struct error *write_bts(struct output *output)
{
    struct trace_writer writer = {output};
    add_events(&writer, "intel_bts//u", 0);
    const u64 info[] = {PMU_TYPE, TIME_SHIFT, TIME_MULTIPLIER, TIME_ZERO, true, false};
    TRY(begin(&writer, 2, (struct span){(const u8 *)info, sizeof(info)}));
    for (size_t i = 0; i < output->run->threads.count; i++) {
        vec_each (step, &output->run->threads.items[i].steps) {
            const u64 entry[] = {step->ip, step_enters_kernel(step) ? 0 : step->next_ip, 0};
            if (step_is_taken(step))
                text_bytes(&writer.queues.items[i].encoder.bytes, entry, sizeof(entry));
        }
    }
    return finish(&writer);
}
