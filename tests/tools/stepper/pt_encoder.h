/* The packets that one CPU would write while tracing user code, after volume 3 of the Intel SDM. */
#pragma once

#include "stepper.h"

#define PT_MTC_PERIOD 6
#define PT_TSC_PER_CTC 100
#define PT_NOMINAL_RATIO 20

/* All zeroes, with the settings, is a fresh one. */
struct pt_encoder {
    const struct settings *settings;
    struct text bytes;
    size_t last_psb;
    bool is_enabled;
    u64 last_ip;
    u8 branch_bits, branch_count; /* not yet written */
    u64 branch_tsc, cycle_tsc, ctc;
    u64_vec returns;
    u64_vec boundaries; /* some of the offsets at which a packet starts */
};

void pt_encode_step(struct pt_encoder *encoder, const struct step *step, u64 tsc);

/* The thread is interrupted before the instruction at `ip`. */
void pt_encode_stop(struct pt_encoder *encoder, u64 ip);

/* Packets are lost from here until the instruction at `resume_ip`. */
void pt_encode_overflow(struct pt_encoder *encoder, u64 resume_ip);
