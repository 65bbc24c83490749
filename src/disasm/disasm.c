#include "disasm/back_end.h"

#include "base/words.h"

static const struct back_end *const back_ends[DISASSEMBLER_KIND_COUNT] = {
    [DISASSEMBLER_CAPSTONE] = &capstone_back_end,
    [DISASSEMBLER_LLVM] = &llvm_back_end,
    [DISASSEMBLER_OBJDUMP] = &objdump_back_end,
};

/* One back end, set up for one kind of machine. */
struct engine {
    enum disassembler_kind kind;
    u16 elf_machine;
    void *state;
    struct error *failure;
};

struct disassembler {
    struct disasm_options options;
    struct notices *notices;
    VEC(struct engine) engines;
};

struct disassembler *disassembler_new(const struct disasm_options *options, struct notices *notices)
{
    struct disassembler *disassembler = alloc_one(struct disassembler);
    *disassembler = (struct disassembler){*options, options->verbose ? notices : NULL};
    if (options->objdump && options->kind == DISASSEMBLER_ANY)
        disassembler->options.kind = DISASSEMBLER_OBJDUMP;
    return disassembler;
}

void disassembler_free(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    vec_each (engine, &disassembler->engines) {
        if (engine->state)
            back_ends[engine->kind]->close(engine->state);
        error_free(engine->failure);
    }
    vec_free(&disassembler->engines);
    free(disassembler);
}

static struct engine *find_engine(struct disassembler *disassembler, enum disassembler_kind kind,
                                  u16 elf_machine)
{
    vec_each (engine, &disassembler->engines)
        if (engine->kind == kind && engine->elf_machine == elf_machine)
            return engine;
    struct engine engine = {kind, elf_machine};
    engine.failure = back_ends[kind]->open(&disassembler->options, elf_machine, &engine.state);
    if (engine.failure)
        notices_add(disassembler->notices, "not using %s: %s", back_ends[kind]->name,
                    engine.failure->message);
    vec_push(&disassembler->engines, engine);
    return vec_last(&disassembler->engines);
}

static struct error *explain_failure(struct disassembler *disassembler, u16 elf_machine)
{
    AUTO_TEXT reasons = {0};
    vec_each (engine, &disassembler->engines)
        if (engine->elf_machine == elf_machine && engine->failure)
            text_format(&reasons, "%s%s: %s", reasons.size ? "; " : "",
                        back_ends[engine->kind]->name, engine->failure->message);
    return error_new("no disassembler works (%s); 'sear version --build-options' names the "
                     "packages to install",
                     text_string(&reasons));
}

struct error *disassemble(struct disassembler *disassembler, const struct machine_code *code,
                          struct listing *listing)
{
    enum disassembler_kind forced = disassembler->options.kind;
    bool has_result = false;
    for (enum disassembler_kind kind = DISASSEMBLER_CAPSTONE; kind < DISASSEMBLER_KIND_COUNT;
         kind++) {
        if (forced && kind != forced)
            continue;
        struct engine *engine = find_engine(disassembler, kind, code->elf_machine);
        AUTO_LISTING attempt = {0};
        if (engine->failure ||
            (engine->failure = back_ends[kind]->list(engine->state, code, &attempt)))
            continue;
        if (attempt.bad_count)
            notices_add(disassembler->notices, "%s cannot decode all of the code at %#" PRIx64,
                        back_ends[kind]->name, code->address);
        if (!has_result || attempt.bad_count < listing->bad_count) {
            struct listing worse = *listing;
            *listing = attempt;
            attempt = worse;
        }
        has_result = true;
        if (!listing->bad_count)
            break;
    }
    return has_result ? NULL : explain_failure(disassembler, code->elf_machine);
}

struct error *disassembler_parse(const char *name, enum disassembler_kind *kind)
{
    for (*kind = DISASSEMBLER_CAPSTONE; *kind < DISASSEMBLER_KIND_COUNT; (*kind)++)
        if (string_equals(name, back_ends[*kind]->name))
            return NULL;
    return error_new("'%s' is not capstone, llvm or objdump", name);
}

bool disassembler_describe(enum disassembler_kind kind, struct text *out)
{
    const struct back_end *back_end = back_ends[kind];
    text_format(out, "%s: ", back_end->linkage);
    struct error *error = back_end->probe(out);
    if (error)
        text_format(out, "%s; install %s", error->message, back_end->package);
    return error_discard(error);
}

struct error *style_is_intel(const struct disasm_options *options, bool *is_intel)
{
    *is_intel = options->style && string_equals(options->style, "intel");
    if (options->style && !*is_intel && !string_equals(options->style, "att"))
        return error_new("only objdump knows the style '%s'", options->style);
    return NULL;
}
