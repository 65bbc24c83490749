/* Decodes each line of hexadecimal bytes on standard input, and prints the length and the kind. */
#include "arch/instruction.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const struct arch *arch = arch_by_name(argc > 1 ? argv[1] : "x86_64");
    char line[256];
    while (fgets(line, sizeof(line), stdin)) {
        AUTO_TEXT code = {0};
        for (char *at = line; *at && *at != '\n';)
            text_char(&code, (char)strtoul(at, &at, 16));
        struct instruction instruction = instruction_decode(arch, text_span(&code), argc < 3);
        printf("%u %u %d\n", instruction.length, instruction.kind, instruction.displacement);
    }
    return 0;
}
