#include "export/exported.h"

u64 exported_line_number(const struct site *site)
{
    const char *colon = *site->file ? strrchr(site->line, ':') : NULL;
    return colon ? strtoull(colon + 1, NULL, 10) : 0;
}

const char *exported_process_name(const struct exported *exported, const struct thread *thread)
{
    const struct thread *first =
        map_get(&exported->session->machine.threads, (u32)thread->pid, 0).pointer;
    return (first ? first : thread)->name->final_text;
}

void exported_function_name(struct text *out, const struct site *site)
{
    if (site->symbol)
        text_add(out, site->symbol->name);
    else
        site_format_name(out, site, false);
}
