/* A model of Intel's ring of branch records. The truth is each sample's whole call stack. */
#include "stepper.h"

#include "perfdata/branch.h"
#include "perfdata/features.h"

#define LARGEST_RING 64
#define SAMPLES_PER_ROUND 256

struct lbr {
    struct branch ring[LARGEST_RING];
    u64 size, top;
    VEC(struct branch) calls; /* those that have not returned, oldest first */
    u64 instructions;         /* since the last record */
};

static void push(struct lbr *lbr, struct branch branch)
{
    lbr->top = (lbr->top + 1) % lbr->size;
    lbr->ring[lbr->top] = branch;
}

static u64 flags_of(const struct step *step, u64 instructions)
{
    static const u8 types[][2] = {[INSTRUCTION_CONDITIONAL] = {PERF_BR_COND, PERF_BR_COND},
                                  [INSTRUCTION_JUMP] = {PERF_BR_IND, PERF_BR_UNCOND},
                                  [INSTRUCTION_CALL] = {PERF_BR_IND_CALL, PERF_BR_CALL},
                                  [INSTRUCTION_RETURN] = {PERF_BR_RET, PERF_BR_RET}};
    bool missed = hash_pair(step->tsc, 0) % 16 == 0;
    u64 cycles = MIN(1 + instructions / 2 + (missed ? 15 : 0), UINT16_MAX);
    return (missed ? BRANCH_MISPREDICTED : BRANCH_PREDICTED) | cycles << BRANCH_CYCLES_SHIFT |
           (u64)types[step->instruction.kind][step->instruction.is_direct] << BRANCH_TYPE_SHIFT;
}

static void execute(struct lbr *lbr, const struct step *step, bool call_stacks)
{
    struct branch branch = {step->ip, step->next_ip};
    lbr->instructions++;
    if (step_pushes_call(step)) {
        vec_push(&lbr->calls, branch);
        if (call_stacks)
            push(lbr, branch);
    } else if (step->instruction.kind == INSTRUCTION_RETURN && lbr->calls.count) {
        lbr->calls.count--;
        if (call_stacks) {
            lbr->ring[lbr->top] = (struct branch){0};
            lbr->top = (lbr->top + lbr->size - 1) % lbr->size;
        }
    }
    if (call_stacks || !step_is_taken(step) || step_enters_kernel(step))
        return;
    branch.flags = flags_of(step, lbr->instructions);
    lbr->instructions = 0;
    push(lbr, branch);
}

static void write_sample(struct output *output, const struct lbr *lbr, int tid, u64 ip, u64 time,
                         bool call_stacks)
{
    struct text *out = &output->records;
    size_t start = record_begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    const u64 head[] = {ip, (u64)tid << 32 | (u32)output->run->pid, time, output->settings->period};
    const u64 chain[] = {2, (u64)PERF_CONTEXT_USER, ip};
    text_bytes(out, head, sizeof(head));
    text_bytes(out, chain, call_stacks ? sizeof(chain) : 0);
    u64 count = 0;
    while (count < lbr->size && lbr->ring[(lbr->top + lbr->size - count) % lbr->size].from)
        count++;
    text_u64(out, count);
    text_u64(out, lbr->top);
    for (u64 i = 0; i < count; i++)
        text_bytes(out, &lbr->ring[(lbr->top + lbr->size - i) % lbr->size], sizeof(struct branch));
    record_end(out, start);
}

static void write_truth(FILE *truth, const struct lbr *lbr, u64 ip)
{
    fprintf(truth, "%" PRIx64, lbr->calls.count ? vec_last(&lbr->calls)->to : ip);
    for (size_t i = lbr->calls.count; i--;)
        fprintf(truth, " %" PRIx64, lbr->calls.items[i].from);
    fputc('\n', truth);
}

static struct error *sample_thread(struct output *output, const struct stepped_thread *thread,
                                   u64 repeat, bool call_stacks)
{
    const struct settings *settings = output->settings;
    struct lbr lbr = {.size = MIN(settings->ring_size, LARGEST_RING)};
    u64 shift = repeat * (output->run->last_tsc - output->run->first_tsc), count = repeat;
    struct error *error = NULL;
    vec_each (step, &thread->steps) {
        if (++count % settings->period == 0) {
            write_sample(output, &lbr, thread->tid, step->ip, time_of(step->tsc + shift),
                         call_stacks);
            if (output->truth)
                write_truth(output->truth, &lbr, step->ip);
        }
        if (count % (settings->period * SAMPLES_PER_ROUND) == 0 && output->run->threads.count == 1)
            error = error_first(
                error, error_first(output_flush_records(output), writer_end_round(output->writer)));
        execute(&lbr, step, call_stacks);
    }
    vec_free(&lbr.calls);
    return error_first(error, output_flush_records(output));
}

struct error *write_lbr(struct output *output, bool call_stacks)
{
    struct perf_event_attr attr = {
        .sample_period = output->settings->period,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_BRANCH_STACK | (call_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
        .branch_sample_type =
            PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_HW_INDEX |
            (call_stacks ? PERF_SAMPLE_BRANCH_CALL_STACK : PERF_SAMPLE_BRANCH_ANY)};
    const struct event *event = output_add_event(output, &attr, "cycles:u");
    AUTO_FREE char *size = alloc_format("%" PRIu64, output->settings->ring_size);
    AUTO_TEXT capabilities = {0};
    text_u32(&capabilities, 1);
    feature_write_string(&capabilities, "branches");
    feature_write_string(&capabilities, size);
    recording_set_feature(output->recording, FEATURE_CPU_PMU_CAPS, text_span(&capabilities));
    if (!call_stacks)
        recording_set_feature(output->recording, FEATURE_BRANCH_STACK, (struct span){0});
    TRY(output_begin(output));
    output_describe(output, event);
    for (u64 repeat = 0; repeat < output->settings->repeats; repeat++)
        vec_each (thread, &output->run->threads)
            TRY(sample_thread(output, thread, repeat, call_stacks));
    return NULL;
}
