#include "pt_encoder.h"

#define PSB_PERIOD 2048
#define RETURN_STACK_DEPTH 64

enum { TIP = 0x0d, TIP_PGE = 0x11, TIP_PGD = 0x01, FUP = 0x1d };

/* A packet is its opcode and then its payload, both little-endian. */
static void put(struct pt_encoder *encoder, unsigned opcode, u64 payload, size_t payload_size)
{
    text_bytes(&encoder->bytes, &opcode, opcode > UINT8_MAX ? 2 : 1);
    text_bytes(&encoder->bytes, &payload, payload_size);
}

static void put_cycles(struct pt_encoder *encoder, u64 tsc)
{
    u64 cycles = tsc - encoder->cycle_tsc;
    if (!encoder->settings->timing || tsc <= encoder->cycle_tsc)
        return;
    encoder->cycle_tsc = tsc;
    put(encoder, (unsigned)(3 | (cycles > 31) << 2 | (cycles & 31) << 3), 0, 0);
    for (cycles >>= 5; cycles; cycles >>= 7)
        put(encoder, (unsigned)((cycles > 127) | (cycles & 127) << 1), 0, 0);
}

static void flush_branches(struct pt_encoder *encoder)
{
    if (!encoder->branch_count)
        return;
    put_cycles(encoder, encoder->branch_tsc);
    put(encoder, (1U << encoder->branch_count | encoder->branch_bits) << 1, 0, 0);
    encoder->branch_bits = encoder->branch_count = 0;
}

static void put_branch(struct pt_encoder *encoder, bool taken, u64 tsc)
{
    encoder->branch_tsc = encoder->branch_count ? encoder->branch_tsc : tsc;
    encoder->branch_bits = (u8)(encoder->branch_bits << 1 | taken);
    if (++encoder->branch_count == 6)
        flush_branches(encoder);
}

/* An address of 0 is left out. */
static void put_address(struct pt_encoder *encoder, unsigned opcode, u64 ip, u64 tsc)
{
    flush_branches(encoder);
    put_cycles(encoder, tsc);
    u64 changed = ip ^ encoder->last_ip;
    unsigned words = !ip ? 0 : changed >> 32 ? 3 : changed >> 16 ? 2 : 1;
    put(encoder, opcode | words << 5, ip, (size_t)words * 2);
    encoder->last_ip = ip ? ip : encoder->last_ip;
}

static void put_time(struct pt_encoder *encoder, u64 tsc)
{
    if (!encoder->settings->timeless)
        put(encoder, 0x19, tsc, 7);
    encoder->cycle_tsc = tsc;
    encoder->ctc = tsc / PT_TSC_PER_CTC;
    if (encoder->settings->timing)
        put(encoder, 0x7302, (encoder->ctc & 0xffff) | tsc % PT_TSC_PER_CTC << 24, 5);
}

static void put_psb(struct pt_encoder *encoder, u64 ip, u64 tsc)
{
    flush_branches(encoder);
    encoder->last_psb = encoder->bytes.size;
    encoder->last_ip = encoder->returns.count = 0;
    for (int i = 0; i < 8; i++)
        put(encoder, 0x8202, 0, 0);
    put_time(encoder, tsc);
    put(encoder, 0x0302, PT_NOMINAL_RATIO, 2);
    put(encoder, 0x99, 1, 1); /* 64-bit mode */
    if (encoder->is_enabled)
        put_address(encoder, FUP, ip, tsc);
    put(encoder, 0x2302, 0, 0);
}

static void put_clock_ticks(struct pt_encoder *encoder, u64 tsc)
{
    for (;;) {
        u64 next = ((encoder->ctc >> PT_MTC_PERIOD) + 1) << PT_MTC_PERIOD;
        if (next * PT_TSC_PER_CTC > tsc)
            return;
        flush_branches(encoder);
        put_cycles(encoder, next * PT_TSC_PER_CTC);
        put(encoder, 0x59, next >> PT_MTC_PERIOD, 1);
        encoder->ctc = next;
    }
}

static void encode_return(struct pt_encoder *encoder, const struct step *step, u64 tsc)
{
    u64 expected = encoder->returns.count ? encoder->returns.items[--encoder->returns.count] : 0;
    if (expected == step->next_ip && !encoder->settings->no_return_compression)
        put_branch(encoder, true, tsc);
    else
        put_address(encoder, TIP, step->next_ip, tsc);
}

void pt_encode_step(struct pt_encoder *encoder, const struct step *step, u64 tsc)
{
    const struct instruction *instruction = &step->instruction;
    if (!encoder->boundaries.count || encoder->bytes.size - *vec_last(&encoder->boundaries) > 100)
        vec_push(&encoder->boundaries, encoder->bytes.size);
    if (!encoder->bytes.size || encoder->bytes.size - encoder->last_psb >= PSB_PERIOD)
        put_psb(encoder, step->ip, tsc);
    if (!encoder->is_enabled) {
        put_time(encoder, tsc);
        put_address(encoder, TIP_PGE, step->ip, tsc);
        encoder->is_enabled = true;
    }
    if (encoder->settings->timing)
        put_clock_ticks(encoder, tsc);
    u64_vec *returns = &encoder->returns;
    if (step_pushes_call(step)) {
        if (returns->count == RETURN_STACK_DEPTH)
            memmove(returns->items, returns->items + 1, --returns->count * sizeof(u64));
        vec_push(returns, step->ip + instruction->length);
    }
    if (step_enters_kernel(step)) {
        put_address(encoder, TIP_PGD, 0, tsc);
        encoder->is_enabled = false;
    } else if (instruction->kind == INSTRUCTION_CONDITIONAL) {
        put_branch(encoder, step_is_taken(step), tsc);
    } else if (instruction->kind == INSTRUCTION_RETURN) {
        encode_return(encoder, step, tsc);
    } else if (instruction->kind != INSTRUCTION_PLAIN && !instruction->is_direct) {
        put_address(encoder, TIP, step->next_ip, tsc);
    }
}

void pt_encode_stop(struct pt_encoder *encoder, u64 ip)
{
    if (!encoder->is_enabled)
        return;
    put_address(encoder, FUP, ip, 0);
    put_address(encoder, TIP_PGD, 0, 0);
    encoder->is_enabled = false;
    encoder->returns.count = 0;
}

void pt_encode_overflow(struct pt_encoder *encoder, u64 resume_ip)
{
    flush_branches(encoder);
    put(encoder, 0xf302, 0, 0);
    encoder->last_ip = encoder->returns.count = 0;
    put_address(encoder, FUP, resume_ip, 0);
}
