#include "arch/instruction.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    for (int is_64_bit = 0; is_64_bit < 2; is_64_bit++) {
        struct instruction whole = x86_decode((struct span){data, size}, is_64_bit);
        check(whole.length <= MIN(size, LONGEST_INSTRUCTION));
        check(!whole.length ||
              x86_decode((struct span){data, whole.length}, is_64_bit).length == whole.length);
    }
    instruction_decode(arch_by_name("aarch64"), (struct span){data, size}, true);
    return 0;
}
