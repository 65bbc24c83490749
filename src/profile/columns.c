#include "profile/columns.h"

#include "perfdata/branch.h"

#include <strings.h>

#define COMPARER(name)                                                                             \
    static int name(const struct row_key *a, const struct row_key *b,                              \
                    UNUSED const struct key_style *style)
#define FORMATTER(name)                                                                            \
    static void name(struct text *out, UNUSED const struct row_key *key,                           \
                     UNUSED const struct key_style *style)

/* What is unknown comes last. */
static int compare_strings(const char *a, const char *b)
{
    return a == b ? 0 : a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

COMPARER(compare_comms)
{
    return compare_strings(a->context->name->final_text, b->context->name->final_text);
}

FORMATTER(format_comm)
{
    text_add(out, key->context->name->final_text);
}

COMPARER(compare_threads)
{
    const struct thread *first = a->context->thread, *second = b->context->thread;
    return first->tid != second->tid ? COMPARE(first->tid, second->tid)
                                     : compare_strings(first->name->text, second->name->text);
}

FORMATTER(format_thread)
{
    text_format(out, "%7d:%s", key->context->thread->tid, key->context->thread->name->text);
}

COMPARER(compare_cpus)
{
    return COMPARE(a->context->cpu, b->context->cpu);
}

FORMATTER(format_cpu)
{
    text_format(out, "%.3" PRId64, key->context->cpu);
}

COMPARER(compare_times)
{
    return COMPARE(a->context->time, b->context->time);
}

FORMATTER(format_time)
{
    text_seconds(out, key->context->time, 0, style->nanoseconds);
}

COMPARER(compare_cgroups)
{
    return COMPARE(a->context->cgroup, b->context->cgroup);
}

FORMATTER(format_cgroup)
{
    const char *path = machine_cgroup_path(style->machine, key->context->cgroup);
    text_add(out, path ? path : key->context->cgroup ? "unknown" : "N/A");
}

COMPARER(compare_traces)
{
    return compare_strings(a->context->trace, b->context->trace);
}

FORMATTER(format_trace)
{
    text_add(out, key->context->trace);
}

COMPARER(compare_parents)
{
    return compare_strings(a->context->parent, b->context->parent);
}

FORMATTER(format_parent)
{
    text_add(out, key->context->parent ? key->context->parent : "[other]");
}

static const char *object_label(const struct site *site, const struct key_style *style)
{
    return !site->object ? NULL : style->verbose ? site->object->recorded.path : site->object->name;
}

COMPARER(compare_objects)
{
    return compare_strings(object_label(a->site, style), object_label(b->site, style));
}

FORMATTER(format_object)
{
    text_add(out, key->site->object ? object_label(key->site, style) : "[unknown]");
}

COMPARER(compare_symbols)
{
    const struct symbol *first = a->site->symbol, *second = b->site->symbol;
    int order = 0;
    if (!first || !second) {
        order = first || second ? COMPARE(!first, !second)
                                : COMPARE(a->site->address, b->site->address);
    } else if (first != second) {
        order = strcmp(first->name, second->name);
        order = order ? order : compare_objects(a, b, style);
        order = order ? order : COMPARE(first->start, second->start);
        order = order ? order : COMPARE(!first->container, !second->container);
    }
    return order ? order : COMPARE(a->site->level, b->site->level);
}

FORMATTER(format_symbol)
{
    const struct site *site = key->site;
    if (style->verbose)
        text_format(out, "%-#18" PRIx64 " %c ", site->symbol ? site->symbol->start : site->address,
                    site->symbol && site->object->origin ? site->object->origin : '!');
    text_bytes(out, (char[]){'[', site->level, ']', ' '}, 4);
    if (site->symbol)
        return site_format_name(out, site, false);
    text_add(out, site->address ? "0x" : "");
    text_hex_digits(out, site->address, 16);
}

COMPARER(compare_lines)
{
    return compare_strings(a->site->line, b->site->line);
}

FORMATTER(format_line)
{
    text_add(out, key->site->line);
}

COMPARER(compare_files)
{
    return compare_strings(a->site->file, b->site->file);
}

FORMATTER(format_file)
{
    text_add(out, key->site->file);
}

FORMATTER(format_no_ipc)
{
    text_add(out, "-      -");
}

FORMATTER(format_ipc)
{
    if (!key->site->symbol)
        return text_char(out, '-');
    struct function_speed speed =
        block_table_speed(style->blocks, key->site->object, key->site->symbol);
    text_format(out, "%-5.2f [%5.1f%%]", speed.instructions_per_cycle, speed.coverage);
}

COMPARER(compare_addresses)
{
    int order = compare_symbols(a, b, style);
    return order ? order : COMPARE(a->site->address, b->site->address);
}

FORMATTER(format_address)
{
    const struct site *site = key->site;
    format_symbol(out, key, style);
    u64 address;
    if (site->symbol && object_symbol(site->object, site->address, &address) &&
        address != site->symbol->start)
        text_format(out, "+0x%" PRIx64, address - site->symbol->start);
}

/* Makes a key of one end of a branch out of a key of sites. */
#define AT_END(end, comparer, formatter)                                                           \
    COMPARER(comparer##_##end)                                                                     \
    {                                                                                              \
        return comparer(&(struct row_key){.site = a->context->branch.end},                         \
                        &(struct row_key){.site = b->context->branch.end}, style);                 \
    }                                                                                              \
    FORMATTER(formatter##_##end)                                                                   \
    {                                                                                              \
        formatter(out, &(struct row_key){.site = key->context->branch.end}, style);                \
    }

AT_END(from, compare_objects, format_object)
AT_END(to, compare_objects, format_object)
AT_END(from, compare_symbols, format_symbol)
AT_END(to, compare_symbols, format_symbol)
AT_END(from, compare_lines, format_line)
AT_END(to, compare_lines, format_line)
AT_END(from, compare_addresses, format_address)
AT_END(to, compare_addresses, format_address)

/* The profile keeps only the flags that some key reads. */
COMPARER(compare_flags)
{
    return COMPARE(a->context->branch.flags, b->context->branch.flags);
}

FORMATTER(format_mispredict)
{
    u64 flags = key->context->branch.flags;
    text_add(out, flags & BRANCH_PREDICTED ? "N" : flags & BRANCH_MISPREDICTED ? "Y" : "N/A");
}

FORMATTER(format_in_transaction)
{
    text_char(out, key->context->branch.flags & BRANCH_IN_TRANSACTION ? 'T' : '.');
}

FORMATTER(format_abort)
{
    text_char(out, key->context->branch.flags & BRANCH_ABORTED ? 'A' : '.');
}

FORMATTER(format_cycles)
{
    if (branch_cycles(key->context->branch.flags))
        text_unsigned(out, branch_cycles(key->context->branch.flags), 0);
    else
        text_char(out, '-');
}

#define BRANCH_ENDS(name, from_header, to_header, details, comparer, formatter)                    \
    {name "_from", from_header,     DETAIL_BRANCH | (details),                                     \
     false,        comparer##_from, formatter##_from},                                             \
    {                                                                                              \
        name "_to", to_header, DETAIL_BRANCH | (details), false, comparer##_to, formatter##_to     \
    }
#define BRANCH_FLAGS(name, header, formatter, flags)                                               \
    {                                                                                              \
        name, header, DETAIL_BRANCH, false, compare_flags, formatter, .branch_flags = (flags)      \
    }

/* An abbreviation means the first name that it fits, so the order is perf's. */
static const struct column columns[] = {
    {"pid", "    Pid:Command", DETAIL_THREAD, false, compare_threads, format_thread},
    {"comm", "Command", DETAIL_COMM, false, compare_comms, format_comm},
    {"dso", "Shared Object", 0, true, compare_objects, format_object},
    {"symbol", "Symbol", DETAIL_SYMBOL, true, compare_symbols, format_symbol},
    {"parent", "Parent symbol", DETAIL_PARENT, false, compare_parents, format_parent},
    {"cpu", "CPU", DETAIL_CPU, false, compare_cpus, format_cpu},
    {"srcline", "Source:Line", DETAIL_LINE, true, compare_lines, format_line},
    {"srcfile", "Source File", DETAIL_FILE, true, compare_files, format_file},
    {"trace", "Trace output", DETAIL_TRACE, false, compare_traces, format_trace},
    {"cgroup", "Cgroup", DETAIL_CGROUP, false, compare_cgroups, format_cgroup},
    {"ipc_null", "IPC   [IPC Coverage]", 0, true, NULL, format_no_ipc},
    {"time", "Time", DETAIL_TIME, false, compare_times, format_time, 12},
    {"tid", "    Tid:Command", DETAIL_THREAD, false, compare_threads, format_thread},
    {"overhead", "Overhead", .least_width = 8, .value = VALUE_OVERHEAD},
    {"overhead_sys", "sys", .least_width = 8, .value = VALUE_SYSTEM},
    {"overhead_us", "usr", .least_width = 8, .value = VALUE_USER},
    {"overhead_children", "Children", .least_width = 8, .value = VALUE_CHILDREN},
    {"sample", "Samples", .least_width = 12, .value = VALUE_SAMPLES},
    {"period", "Period", .least_width = 12, .value = VALUE_PERIOD},
    BRANCH_ENDS("dso", "Source Shared Object", "Target Shared Object", 0, compare_objects,
                format_object),
    BRANCH_ENDS("symbol", "Source Symbol", "Target Symbol", DETAIL_SYMBOL, compare_symbols,
                format_symbol),
    BRANCH_ENDS("srcline", "From Source:Line", "To Source:Line", DETAIL_LINE, compare_lines,
                format_line),
    BRANCH_ENDS("addr", "Source Address", "Target Address", DETAIL_SYMBOL | DETAIL_ADDRESS,
                compare_addresses, format_address),
    BRANCH_FLAGS("mispredict", "Branch Mispredicted", format_mispredict,
                 BRANCH_PREDICTED | BRANCH_MISPREDICTED),
    BRANCH_FLAGS("in_tx", "Branch in transaction", format_in_transaction, BRANCH_IN_TRANSACTION),
    BRANCH_FLAGS("abort", "Transaction abort", format_abort, BRANCH_ABORTED),
    BRANCH_FLAGS("cycles", "Basic Block Cycles", format_cycles, BRANCH_CYCLES),
    {"ipc_lbr", "IPC   [IPC Coverage]", DETAIL_BLOCKS | DETAIL_SYMBOL, true, NULL, format_ipc},
};

struct error *column_find(const char *name, const struct column **found)
{
    struct suggestion suggestion = {.typed = name};
    for (*found = columns; *found < columns + COUNT_OF(columns); ++*found) {
        if (!strncasecmp((*found)->name, name, strlen(name)))
            return NULL;
        suggestion_offer(&suggestion, (*found)->name);
    }
    return suggestion_attach(&suggestion, "",
                             error_new("the key '%s' is unknown or not implemented", name));
}

bool column_list_has(const column_list *list, const char *name)
{
    vec_each (column, list)
        if (string_equals((*column)->name, name))
            return true;
    return false;
}

struct error *column_list_add(column_list *list, const char *names)
{
    AUTO_WORDS pieces = {0};
    words_split(&pieces, names, ", ");
    vec_each (name, &pieces) {
        const struct column *column = NULL;
        TRY(column_find(*name, &column));
        if (!column_list_has(list, column->name))
            vec_push(list, column);
    }
    return NULL;
}
