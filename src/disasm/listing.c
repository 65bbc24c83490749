/* Brings the output of every back end to one form. */
#include "disasm/back_end.h"

#include "arch/instruction.h"
#include "base/words.h"

#include <ctype.h>
#include <elf.h>

static bool is_x86(u16 elf_machine)
{
    return elf_machine == EM_X86_64 || elf_machine == EM_386;
}

static bool is_prefix(const char *word, size_t length)
{
    static const char *const prefixes[] = {"lock",   "rep",    "repe",    "repz",     "repne",
                                           "repnz",  "bnd",    "notrack", "data16",   "data32",
                                           "addr16", "addr32", "cs",      "ds",       "es",
                                           "fs",     "gs",     "ss",      "xacquire", "xrelease"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (prefixes[i][0] == word[0] && !strncmp(word, prefixes[i], length) &&
            !prefixes[i][length])
            return true;
    return string_starts(word, "rex") || word[0] == '{';
}

/* Drops comments and names, and leaves single spaces between words. */
static void tidy(char *text, u16 elf_machine)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        bool starts_word = out == text || out[-1] == ' ';
        if ((*at == '#' && is_x86(elf_machine)) || (*at == '/' && at[1] == '/') ||
            (*at == '<' && starts_word))
            break;
        if ((u8)*at > ' ')
            *out++ = *at;
        else if (!starts_word)
            *out++ = ' ';
    }
    out[out > text && out[-1] == ' ' ? -1 : 0] = '\0';
}

static bool is_lone_prefix(const struct listed_instruction *instruction)
{
    const char *space = strrchr(instruction->mnemonic, ' ');
    const char *last = space ? space + 1 : instruction->mnemonic;
    return !*instruction->operands && is_prefix(last, strlen(last));
}

void listing_add(struct listing *listing, u16 elf_machine, u64 address, size_t length, char *text)
{
    struct listed_instruction added = {address, (u32)length, true, "(bad)", ""};
    if (text)
        tidy(text, elf_machine);
    if (!text || !*text || strstr(text, "(bad)") || *text == '.') {
        listing->bad_count++;
        vec_push(&listing->instructions, added);
        return;
    }
    char *word = arena_string(&listing->arena, text), *end = strchrnul(word, ' ');
    added.is_bad = false;
    added.mnemonic = word;
    while (*end && is_x86(elf_machine) && is_prefix(word, (size_t)(end - word)))
        end = strchrnul(word = end + 1, ' ');
    added.operands = *end ? end + 1 : "";
    *end = '\0';
    /* LLVM lists some prefixes as instructions of their own. */
    struct listed_instruction *last =
        listing->instructions.count ? vec_last(&listing->instructions) : NULL;
    if (last && is_x86(elf_machine) && is_lone_prefix(last) &&
        last->length + length <= LONGEST_INSTRUCTION) {
        last->mnemonic = arena_format(&listing->arena, "%s %s", last->mnemonic, added.mnemonic);
        last->operands = added.operands;
        last->length += added.length;
    } else {
        vec_push(&listing->instructions, added);
    }
}

/* 0 if it is not known. */
static size_t true_length(const struct machine_code *code)
{
    if (is_x86(code->elf_machine))
        return x86_decode(code->bytes, code->elf_machine == EM_X86_64).length;
    return MIN(4, code->bytes.size);
}

static struct machine_code code_from(const struct machine_code *code, size_t offset)
{
    return (struct machine_code){code->elf_machine,
                                 {code->bytes.data + offset, code->bytes.size - offset},
                                 code->address + offset};
}

void listing_fill(struct listing *listing, const struct machine_code *code,
                  instruction_decoder *decode, void *state)
{
    AUTO_TEXT text = {0};
    for (size_t offset = 0; offset < code->bytes.size;) {
        struct machine_code rest = code_from(code, offset);
        size_t expected = true_length(&rest), length = 0, part;
        text.size = 0;
        do {
            struct machine_code piece = code_from(&rest, length);
            length += part = decode(state, &piece, &text);
            text_char(&text, ' ');
        } while (part == 1 && length < expected);
        /* capstone 4 takes some instructions that it does not know for shorter ones. */
        bool is_good = part && (!expected || length == expected);
        length = is_good ? length : MAX(expected, 1);
        text_string(&text);
        listing_add(listing, code->elf_machine, rest.address, length, is_good ? text.data : NULL);
        offset += length;
    }
}

void listing_free(struct listing *listing)
{
    vec_free(&listing->instructions);
    arena_free(&listing->arena);
    *listing = (struct listing){0};
}

bool listed_instruction_refers(const struct listed_instruction *instruction, u64 *address)
{
    const char *operands = instruction->operands, *number = strstr(operands, "(%rip)");
    bool is_negative;
    if (number) {
        while (number > operands && isalnum((u8)number[-1]))
            number--;
        is_negative = number > operands && number[-1] == '-';
    } else if ((number = strstr(operands, "[rip"))) {
        number += strlen("[rip");
        number += *number == ' ';
        is_negative = *number == '-';
        number += *number == '-' || *number == '+';
    } else {
        return false;
    }
    u64 distance = strtoull(number, NULL, 0);
    *address = instruction->address + instruction->length + (is_negative ? -distance : distance);
    return true;
}

const char *operands_before_target(struct arena *arena, const char *operands)
{
    const char *comma = strrchr(operands, ',');
    return comma ? arena_format(arena, "%.*s, ", (int)(comma - operands), operands) : "";
}
