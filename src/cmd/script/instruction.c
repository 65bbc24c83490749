/* The fields that show the sampled instruction. */
#include "arch/instruction.h"
#include "cmd/script/script.h"
#include "object/code.h"

void script_print_instruction(struct worker *worker, const struct observation *observation,
                              u64 fields)
{
    struct text *out = worker->out;
    const struct frame *frame = worker_locate_sample(worker, observation, USE_FRAME)->frame;
    struct code code = frame ? object_code(frame->object, frame->offset) : (struct code){0};
    unsigned length =
        instruction_decode(worker->session->objects->arch, code.bytes, code.is_64_bit).length;
    if (fields & FIELD(INSNLEN)) {
        text_add(out, " ilen: ");
        text_unsigned(out, length, 0);
    }
    if (fields & FIELD(INSN) && length) {
        text_add(out, " insn:");
        for (unsigned i = 0; i < length; i++) {
            text_add(out, code.bytes.data[i] < 16 ? " 0" : " ");
            text_hex(out, code.bytes.data[i], 0);
        }
    }
}
