/* The input is both the operations, as an atom and two operands each, and the stack they read. */
#include "base/cursor.h"
#include "fuzz.h"
#include "stack/cfi_eval.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    AUTO_VEC VEC(Dwarf_Op) operations = {0};
    for (struct cursor cursor = cursor_over(data, size); cursor_left(&cursor);) {
        Dwarf_Op operation = {.atom = cursor_u8(&cursor)};
        operation.number = cursor_u64(&cursor);
        operation.number2 = cursor_u8(&cursor);
        vec_push(&operations, operation);
    }
    struct thread_state state = {.known = 0xffff, .stack = {data, size}};
    struct cfi_expression expression = {operations.items, (u32)operations.count};
    u64 result;
    bool is_value;
    cfi_evaluate(&expression, &state, 8, &result, &is_value);
    return 0;
}
