#include "jit/unwind_table.h"

#include "base/cursor.h"

#include <dwarf.h>

#define MOST_REGISTERS 256
#define MOST_STATES 64

/* A digit is so many bytes, r a register that gets a rule, n another number, and b a block. */
static const char *operands_of(u8 opcode)
{
    static const char *const operands[DW_CFA_advance_loc] = {[DW_CFA_nop] = "",
                                                             [DW_CFA_advance_loc1] = "1",
                                                             [DW_CFA_advance_loc2] = "2",
                                                             [DW_CFA_advance_loc4] = "4",
                                                             [DW_CFA_offset_extended] = "rn",
                                                             [DW_CFA_restore_extended] = "r",
                                                             [DW_CFA_undefined] = "r",
                                                             [DW_CFA_same_value] = "r",
                                                             [DW_CFA_register] = "rn",
                                                             [DW_CFA_remember_state] = "",
                                                             [DW_CFA_restore_state] = "",
                                                             [DW_CFA_def_cfa] = "nn",
                                                             [DW_CFA_def_cfa_register] = "n",
                                                             [DW_CFA_def_cfa_offset] = "n",
                                                             [DW_CFA_def_cfa_expression] = "b",
                                                             [DW_CFA_expression] = "rb",
                                                             [DW_CFA_offset_extended_sf] = "rn",
                                                             [DW_CFA_def_cfa_sf] = "nn",
                                                             [DW_CFA_def_cfa_offset_sf] = "n",
                                                             [DW_CFA_val_offset] = "rn",
                                                             [DW_CFA_val_offset_sf] = "rn",
                                                             [DW_CFA_val_expression] = "rb",
                                                             [DW_CFA_GNU_window_save] = "",
                                                             [DW_CFA_GNU_args_size] = "n",
                                                             [DW_CFA_GNU_negative_offset_extended] =
                                                                 "rn"};
    if (opcode < COUNT_OF(operands))
        return operands[opcode];
    return (opcode & 0xc0) == DW_CFA_offset ? "n" : "";
}

static bool program_is_modest(struct cursor program)
{
    for (int states = 0; cursor_left(&program);) {
        u8 opcode = cursor_u8(&program);
        const char *operand = operands_of(opcode);
        states += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
        if (!operand || states > MOST_STATES)
            return false;
        for (; *operand; operand++) {
            u64 value = *operand <= '9' ? (u64)(*operand - '0') : cursor_leb(&program, false);
            if (*operand == 'r' && value >= MOST_REGISTERS)
                return false;
            cursor_skip(&program, *operand <= '9' || *operand == 'b' ? value : 0);
        }
    }
    return !program.failed;
}

/* 0 for one that varies. */
static size_t pointer_size(u8 encoding)
{
    static const u8 sizes[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    return (encoding & 0x70) == DW_EH_PE_aligned ? 0 : sizes[encoding & 7];
}

/* What a common entry says of the layout of those that refer to it. */
struct common_entry {
    const u8 *start;
    size_t address_size;
    bool has_extras;
};

static void skip_common_head(struct cursor *entry, struct common_entry *common)
{
    u8 version = cursor_u8(entry);
    const char *letters = cursor_string(entry);
    common->has_extras = *letters == 'z';
    if ((version != 1 && version != 3) || (*letters && !common->has_extras))
        return cursor_fail(entry);
    cursor_leb(entry, false); /* the units of code and of data, and the return register */
    cursor_leb(entry, true);
    (void)(version == 1 ? cursor_u8(entry) : cursor_leb(entry, false));
    struct cursor extras = cursor_split(entry, common->has_extras ? cursor_leb(entry, false) : 0);
    for (letters += common->has_extras; *letters && !extras.failed; letters++) {
        size_t size = *letters == 'S' ? 1 : pointer_size(cursor_u8(&extras));
        if (!strchr("LPRS", *letters) || (!size && *letters != 'L'))
            cursor_fail(&extras);
        cursor_skip(&extras, *letters == 'P' ? size : 0);
        common->address_size = *letters == 'R' ? size : common->address_size;
    }
    if (extras.failed)
        cursor_fail(entry);
}

bool unwind_table_is_modest(struct span table)
{
    struct cursor rest = cursor_over(table.data, table.size);
    struct common_entry common = {0};
    for (u32 size; cursor_left(&rest) && (size = cursor_u32(&rest));) {
        const u8 *start = rest.at;
        struct cursor entry = cursor_split(&rest, size);
        u32 distance = cursor_u32(&entry);
        if (!distance) {
            common = (struct common_entry){start - sizeof(size), sizeof(u64)};
            skip_common_head(&entry, &common);
        } else if (common.start && distance == start - common.start) {
            cursor_skip(&entry, 2 * common.address_size);
            cursor_skip(&entry, common.has_extras ? cursor_leb(&entry, false) : 0);
        } else {
            return false;
        }
        if (entry.failed || !program_is_modest(entry))
            return false;
    }
    /* libdw reads on past the mark at the end. */
    while (cursor_left(&rest))
        if (cursor_u8(&rest))
            return false;
    return true;
}
