#include "object/demangle.h"

#include "base/alloc.h"
#include "base/text.h"
#include "jit/java_name.h"

#include <setjmp.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Back-references let a short hostile name expand exponentially. */
#define MAX_DEMANGLED_LENGTH (64 * KIB)

struct sink {
    struct text text;
    jmp_buf too_long;
};

static void sink_add(const char *piece, size_t length, void *argument)
{
    struct sink *sink = argument;
    if (sink->text.size + length > MAX_DEMANGLED_LENGTH)
        longjmp(sink->too_long, 1);
    text_bytes(&sink->text, piece, length);
}

static bool run_demanglers(struct sink *sink, const char *name, enum demangling style)
{
    if (setjmp(sink->too_long))
        return false;
    /* Rust first: its legacy names are also valid C++ ones. */
    if (rust_demangle_callback(name, 0, sink_add, sink))
        return true;
    sink->text.size = 0;
    return cplus_demangle_v3_callback(
        name, style == DEMANGLE_SIGNATURES ? DMGL_PARAMS | DMGL_ANSI : 0, sink_add, sink);
}

static const char *demangle_java(struct arena *arena, const char *name)
{
    AUTO_FREE char *readable = alloc_array(char, JAVA_NAME_ROOM(strlen(name)));
    return java_name_format(readable, name) ? arena_string(arena, readable) : name;
}

const char *demangle(struct arena *arena, const char *name, enum demangling style)
{
    if (style != DEMANGLE_NOTHING && name[0] == 'L' && strchr(name, ';'))
        return demangle_java(arena, name);
    if (style == DEMANGLE_NOTHING || name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return name;
    struct sink sink = {0};
    /* A symbol version would make the whole name unreadable to the demanglers. */
    const char *bare = strchr(name, '@') ? arena_copy(arena, name, strcspn(name, "@")) : name;
    if (run_demanglers(&sink, bare, style))
        name = arena_copy(arena, sink.text.data, sink.text.size);
    text_free(&sink.text);
    return name;
}
