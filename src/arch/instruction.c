#include "arch/instruction.h"

#include "base/cursor.h"

#include <elf.h>

static struct instruction aarch64_direct(enum instruction_kind kind, u32 field, unsigned bits)
{
    s32 words = (s32)(field << (32 - bits)) >> (32 - bits);
    return (struct instruction){4, kind, true, words * 4 - 4};
}

static struct instruction aarch64_decode(struct span code)
{
    struct cursor cursor = cursor_over(code.data, code.size);
    u32 word = cursor_u32(&cursor);
    if (cursor.failed)
        return (struct instruction){0};
    if ((word & 0x7c000000) == 0x14000000) /* B, BL */
        return aarch64_direct(word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, word, 26);
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* B.cond, CBZ */
        return aarch64_direct(INSTRUCTION_CONDITIONAL, word >> 5, 19);
    if ((word & 0x7e000000) == 0x36000000) /* TBZ */
        return aarch64_direct(INSTRUCTION_CONDITIONAL, word >> 5, 14);
    static const u8 by_register[8] = {INSTRUCTION_JUMP, INSTRUCTION_CALL, INSTRUCTION_RETURN,
                                      INSTRUCTION_PLAIN, INSTRUCTION_INTERRUPT_RETURN};
    if ((word & 0xfe000000) == 0xd6000000)
        return (struct instruction){4, by_register[word >> 21 & 7]};
    return (struct instruction){4, (word & 0xffe0001f) == 0xd4000001 ? INSTRUCTION_SYSCALL
                                                                     : INSTRUCTION_PLAIN};
}

struct instruction instruction_decode(const struct arch *arch, struct span code, bool is_64_bit)
{
    if (arch->elf_machine == EM_X86_64 || arch->elf_machine == EM_386)
        return x86_decode(code, is_64_bit);
    return arch->elf_machine == EM_AARCH64 && is_64_bit ? aarch64_decode(code)
                                                        : (struct instruction){0};
}
