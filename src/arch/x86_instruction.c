/* The lengths follow the opcode maps in volume 2 of the Intel SDM. */
#include "arch/instruction.h"

#include "base/cursor.h"

/*
 * What follows each opcode:
 *
 *     .  nothing            m  ModRM                    r  ModRM that never has a displacement
 *     b  8 bits             B  ModRM and 8 bits         w  16 bits
 *     z  16 or 32 bits      Z  ModRM and 16 or 32       v  16, 32 or 64 bits
 *     s  8-bit target       j  16- or 32-bit target     a  an address
 *     e  24 bits            p  a far pointer            g  ModRM, and an operand if it is TEST
 *     P  it is a prefix     x  it is not an instruction
 */
// clang-format off
static const char one_byte_operands[] =
    "mmmmbz..mmmmbz.x" "mmmmbz..mmmmbz.." "mmmmbzP.mmmmbzP." "mmmmbzP.mmmmbzP."
    "................" "................" "..mmPPPPzZbB...." "ssssssssssssssss"
    "BZBBmmmmmmmmmmmm" "..........p....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.mmBZe.w..b.." "mmmmbb..mmmmmmmm" "ssssbbbbjjps...." "P.PP..gg......mm";
static const char two_byte_operands[] =
    "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "rrrrxxxxmmmmmmmm" "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmm"
    "jjjjjjjjjjjjjjjj" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A, MAP_APX, MAP_XOP_8 = 8, MAP_XOP_A = 10 };

struct decoder {
    struct cursor cursor;
    bool is_64_bit, short_operand, other_address_size, wide, has_f2, is_vector;
    unsigned map;
    u8 opcode, modrm;
};

static u8 skip_prefixes(struct decoder *decoder)
{
    for (;;) {
        u8 byte = cursor_u8(&decoder->cursor);
        bool is_rex = decoder->is_64_bit && (byte & 0xf0) == 0x40;
        if (!is_rex && one_byte_operands[byte] != 'P')
            return byte;
        decoder->wide = is_rex && byte & 8;
        decoder->short_operand |= byte == 0x66;
        decoder->other_address_size |= byte == 0x67;
        decoder->has_f2 |= byte == 0xf2;
    }
}

/* VEX, EVEX and XOP reuse opcodes, in forms that those cannot take. */
static bool read_vector_prefix(struct decoder *decoder, u8 first)
{
    struct cursor *cursor = &decoder->cursor;
    u8 next = cursor_left(cursor) ? *cursor->at : 0;
    bool is_vex =
        (first == 0xc4 || first == 0xc5 || first == 0x62) && (decoder->is_64_bit || next >= 0xc0);
    if (!is_vex && !(first == 0x8f && (next & 0x1f) >= MAP_XOP_8))
        return false;
    decoder->map = first == 0xc5 ? MAP_0F : next & (first == 0x62 ? 7 : 0x1f);
    decoder->short_operand = first == 0x62 && cursor_left(cursor) > 1 && (cursor->at[1] & 3) == 1;
    cursor_skip(cursor, first == 0xc5 ? 1 : first == 0x62 ? 3 : 2);
    return decoder->is_vector = true;
}

static void read_opcode(struct decoder *decoder)
{
    struct cursor *cursor = &decoder->cursor;
    u8 byte = skip_prefixes(decoder);
    if (byte == 0xd5 && decoder->is_64_bit) {
        u8 rex2 = cursor_u8(cursor);
        decoder->wide = rex2 & 8;
        decoder->map = rex2 >> 7;
    } else if (byte == 0x0f) {
        u8 next = cursor_left(cursor) ? *cursor->at : 0;
        decoder->map = next == 0x38 ? MAP_0F38 : next == 0x3a ? MAP_0F3A : MAP_0F;
        cursor_skip(cursor, decoder->map != MAP_0F);
    } else if (!read_vector_prefix(decoder, byte)) {
        decoder->opcode = byte;
        return;
    }
    decoder->opcode = cursor_u8(cursor);
}

static char operands_of(const struct decoder *decoder)
{
    char legacy = one_byte_operands[decoder->opcode], escaped = two_byte_operands[decoder->opcode];
    switch (decoder->map) {
    case MAP_ONE_BYTE:
        return (char)(decoder->is_vector || legacy == 'P' ? 'x' : legacy);
    case MAP_0F:
        return (char)(!decoder->is_vector || escaped == 'B' || decoder->opcode == 0x77 ? escaped
                                                                                       : 'm');
    case MAP_0F3A:
    case MAP_XOP_8:
        return 'B';
    case MAP_APX:
        if (decoder->opcode == 0x24 || decoder->opcode == 0x2c)
            return 'B';
        return (char)(strchr("BZg", legacy) ? legacy : 'm');
    case MAP_XOP_A:
        return 'Z';
    default:
        return 'm';
    }
}

static void skip_address(struct decoder *decoder)
{
    unsigned mode = decoder->modrm >> 6, base = decoder->modrm & 7;
    if (mode == 3)
        return;
    if (!decoder->is_64_bit && decoder->other_address_size)
        return cursor_skip(&decoder->cursor, mode || base != 6 ? mode : 2);
    if (base == 4)
        base = cursor_u8(&decoder->cursor) & 7;
    cursor_skip(&decoder->cursor, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static unsigned immediate_size(const struct decoder *decoder, char operands)
{
    unsigned usual = decoder->short_operand && !decoder->wide ? 2 : 4;
    switch (operands) {
    case 'b':
    case 'B':
    case 's':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
    case 'Z':
        return usual;
    case 'j':
        return decoder->is_64_bit ? 4 : usual;
    case 'v':
        return decoder->wide ? 8 : usual;
    case 'p':
        return usual + 2;
    case 'a':
        return (decoder->is_64_bit ? 8 : 4) >> decoder->other_address_size;
    case 'g':
        return (decoder->modrm >> 3 & 7) > 1 ? 0 : decoder->opcode & 1 ? usual : 1;
    default: /* AMD's EXTRQ and INSERTQ share an opcode with VMREAD */
        return decoder->map == MAP_0F && decoder->opcode == 0x78 && !decoder->is_vector &&
                       (decoder->short_operand || decoder->has_f2)
                   ? 2
                   : 0;
    }
}

static enum instruction_kind two_byte_kind(const struct decoder *decoder)
{
    u8 opcode = decoder->opcode;
    if (opcode == 0x01 && (decoder->modrm == 0xc2 || decoder->modrm == 0xc3))
        return INSTRUCTION_VM_ENTRY;
    if (opcode == 0x05 || opcode == 0x34)
        return INSTRUCTION_SYSCALL;
    if (opcode == 0x07 || opcode == 0x35)
        return INSTRUCTION_SYSRET;
    return (opcode & 0xf0) == 0x80 ? INSTRUCTION_CONDITIONAL : INSTRUCTION_PLAIN;
}

static enum instruction_kind kind_of(const struct decoder *decoder, char operands)
{
    if (decoder->is_vector || decoder->map > MAP_0F)
        return INSTRUCTION_PLAIN;
    if (decoder->map == MAP_0F)
        return two_byte_kind(decoder);
    static const u8 group_five[8] = {
        [2] = INSTRUCTION_CALL, INSTRUCTION_CALL, INSTRUCTION_JUMP, INSTRUCTION_JUMP};
    switch (decoder->opcode) {
    case 0x9a:
    case 0xe8:
        return INSTRUCTION_CALL;
    case 0xe9 ... 0xeb:
        return INSTRUCTION_JUMP;
    case 0xc2 ... 0xc3:
    case 0xca ... 0xcb:
        return INSTRUCTION_RETURN;
    case 0xcc ... 0xce:
        return INSTRUCTION_INTERRUPT;
    case 0xcf:
        return INSTRUCTION_INTERRUPT_RETURN;
    case 0xff:
        return group_five[decoder->modrm >> 3 & 7];
    default:
        return operands == 's' ? INSTRUCTION_CONDITIONAL : INSTRUCTION_PLAIN;
    }
}

struct instruction x86_decode(struct span code, bool is_64_bit)
{
    struct decoder decoder = {cursor_over(code.data, MIN(code.size, LONGEST_INSTRUCTION)),
                              is_64_bit};
    struct cursor *cursor = &decoder.cursor;
    read_opcode(&decoder);
    char operands = operands_of(&decoder);
    if (strchr("mrBZg", operands))
        decoder.modrm = cursor_u8(cursor);
    if (strchr("mBZg", operands))
        skip_address(&decoder);
    struct instruction instruction = {.kind = kind_of(&decoder, operands),
                                      .is_direct = operands == 's' || operands == 'j'};
    unsigned size = immediate_size(&decoder, operands);
    if (instruction.is_direct)
        instruction.displacement = size == 1   ? (s32)(cursor_u8(cursor) ^ 0x80) - 0x80
                                   : size == 2 ? (int16_t)cursor_u16(cursor)
                                               : (s32)cursor_u32(cursor);
    else
        cursor_skip(cursor, size);
    if (cursor->failed || operands == 'x')
        return (struct instruction){0};
    instruction.length = (u8)(cursor->at - code.data);
    return instruction;
}
