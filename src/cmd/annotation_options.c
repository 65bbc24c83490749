#include "cmd/annotation_options.h"

static struct error *choose_disassembler(void *settings, const char *name)
{
    return disassembler_parse(name, &((struct disasm_options *)settings)->kind);
}

#define SETTINGS struct disasm_options
const struct option disassembler_options[] = {
    OPT_CALL(0, "disassembler", choose_disassembler, "capstone|llvm|objdump", "use only this one"),
    OPT_STRING('M', "disassembler-style", style, "style", "att (default) or intel"),
    OPT_STRING(0, "objdump", objdump, "path", "disassemble with this objdump"),
    OPT_END,
};
#undef SETTINGS

static struct error *choose_percent_type(void *settings, const char *name)
{
    static const char *const names[] = {"local-period", "global-period", "local-hits",
                                        "global-hits"};
    for (enum percent_type type = 0; type < COUNT_OF(names); type++) {
        if (string_equals(name, names[type])) {
            ((struct annotation_settings *)settings)->percent_type = type;
            return NULL;
        }
    }
    return error_new("'%s' is not local-period, global-period, local-hits or global-hits", name);
}

#define SETTINGS struct annotation_settings
const struct option annotation_options[] = {
    OPT_CHOICE(0, "source", source, "put source lines between the instructions (default)"),
    OPT_FLAG(0, "asm-raw", shows_bytes, "show the bytes of each instruction"),
    OPT_CALL(0, "percent-type", choose_percent_type, "local|global-period|hits",
             "shares of the function or of everything, by period or by samples"),
    OPT_STRING(0, "prefix", model.prefix, "folder", "look for source files under this folder"),
    OPT_NUMBER(0, "prefix-strip", model.prefix_strip, "n",
               "with --prefix, first cut n folders from their paths"),
    OPT_TABLE(model.disasm, disassembler_options),
    OPT_END,
};

struct error *annotation_settings_finish(struct annotation_settings *settings, int verbose,
                                         enum choice show_inline)
{
    struct annotation_options *model = &settings->model;
    if (model->prefix_strip && !model->prefix)
        return error_new("--prefix-strip requires --prefix");
    model->hides_source = !choice_or(settings->source, true);
    model->hides_inlining = !choice_or(show_inline, true);
    model->disasm.verbose = verbose;
    return NULL;
}
