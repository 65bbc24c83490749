#include "methods.h"

#include "jit/java_name.h"

#include <jvmticmlr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REMEMBERED_SOURCES 32

struct source {
    jmethodID method;
    char *file; /* NULL when unknown */
    jvmtiLineNumberEntry *lines;
    jint line_count;
};

struct line_writer {
    jvmtiEnv *jvmti;
    const struct compiled_method *compiled;
    struct line_list *out;
    const char *reached; /* the code before this has its lines */
    jmethodID last_method;
    jint last_line;
    struct source sources[REMEMBERED_SOURCES];
};

static void release(jvmtiEnv *jvmti, void *memory)
{
    if (memory)
        (*jvmti)->Deallocate(jvmti, memory);
}

/* The readable form is written, so that perf and sear show the same name. */
static char *join_name(const char *class_name, const char *name, const char *signature)
{
    char *raw;
    int length = asprintf(&raw, "%s%s%s", class_name, name, signature);
    if (length < 0)
        return NULL;
    char *readable = malloc(JAVA_NAME_ROOM((size_t)length));
    bool formatted = readable && java_name_format(readable, raw);
    free(formatted ? raw : readable);
    return formatted ? readable : raw;
}

char *method_name(jvmtiEnv *jvmti, jmethodID method)
{
    jclass class;
    char *class_name = NULL, *name = NULL, *signature = NULL, *joined = NULL;
    if (!(*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) &&
        !(*jvmti)->GetClassSignature(jvmti, class, &class_name, NULL) &&
        !(*jvmti)->GetMethodName(jvmti, method, &name, &signature, NULL))
        joined = join_name(class_name, name, signature);
    release(jvmti, class_name);
    release(jvmti, name);
    release(jvmti, signature);
    return joined;
}

/* A class knows only its file's name; by convention the folders are its package's. */
static char *source_path(jvmtiEnv *jvmti, jmethodID method)
{
    jclass class;
    char *class_name = NULL, *file = NULL, *path = NULL;
    if (!(*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) &&
        !(*jvmti)->GetClassSignature(jvmti, class, &class_name, NULL) &&
        !(*jvmti)->GetSourceFileName(jvmti, class, &file)) {
        const char *slash = strrchr(class_name, '/');
        if (asprintf(&path, "%.*s%s", slash ? (int)(slash - class_name) : 0, class_name + 1, file) <
            0)
            path = NULL;
    }
    release(jvmti, class_name);
    release(jvmti, file);
    return path;
}

static void forget(jvmtiEnv *jvmti, struct source *source)
{
    free(source->file);
    release(jvmti, source->lines);
    *source = (struct source){0};
}

static const struct source *source_of(struct line_writer *writer, jmethodID method)
{
    jvmtiEnv *jvmti = writer->jvmti;
    struct source *source =
        &writer->sources[(uintptr_t)method / sizeof(void *) % REMEMBERED_SOURCES];
    if (source->method == method)
        return source;
    forget(jvmti, source);
    source->method = method;
    if (!(*jvmti)->GetLineNumberTable(jvmti, method, &source->line_count, &source->lines))
        source->file = source_path(jvmti, method);
    return source;
}

/* The table is in no particular order. A method's entry has the location -1. */
static jint line_at(const struct source *source, jlocation location)
{
    const jvmtiLineNumberEntry *best = NULL;
    location = location < 0 ? 0 : location;
    for (jint i = 0; i < source->line_count; i++) {
        const jvmtiLineNumberEntry *entry = &source->lines[i];
        if (entry->start_location <= location &&
            (!best || entry->start_location > best->start_location))
            best = entry;
    }
    return best ? best->line_number : 0;
}

/* HotSpot gives the address at which the code of a bytecode ends; a dump wants where it starts. */
static void add_place(struct line_writer *writer, const char *end, jmethodID method,
                      jlocation location)
{
    const struct compiled_method *compiled = writer->compiled;
    if (!method || end <= writer->reached || end > compiled->code + compiled->size)
        return;
    const struct source *source = source_of(writer, method);
    jint line = source->file ? line_at(source, location) : 0;
    if (!line)
        return;
    if (method != writer->last_method || line != writer->last_line)
        line_list_add(writer->out, writer->reached, (uint32_t)line, source->file);
    writer->reached = end;
    writer->last_method = method;
    writer->last_line = line;
}

static const jvmtiCompiledMethodLoadInlineRecord *find_inlining(const void *compile_info)
{
    const jvmtiCompiledMethodLoadRecordHeader *record = compile_info;
    while (record && record->kind != JVMTI_CMLR_INLINE_INFO)
        record = record->next;
    return (const jvmtiCompiledMethodLoadInlineRecord *)record;
}

void method_lines(jvmtiEnv *jvmti, const struct compiled_method *compiled, struct line_list *lines)
{
    struct line_writer writer = {jvmti, compiled, lines, compiled->code};
    const jvmtiCompiledMethodLoadInlineRecord *inlining = find_inlining(compiled->compile_info);
    for (jint i = 0; inlining && i < inlining->numpcs; i++) {
        const PCStackInfo *place = &inlining->pcinfo[i];
        if (place->numstackframes > 0)
            add_place(&writer, place->pc, place->methods[0], place->bcis[0]);
    }
    /* What every JVM offers: where each bytecode starts, in the outermost method alone. */
    for (jint i = 0; !inlining && compiled->places && i < compiled->place_count; i++)
        add_place(&writer,
                  i + 1 < compiled->place_count ? compiled->places[i + 1].start_address
                                                : compiled->code + compiled->size,
                  compiled->method, compiled->places[i].location);
    for (size_t i = 0; i < REMEMBERED_SOURCES; i++)
        forget(jvmti, &writer.sources[i]);
}
