/* What the JVM knows about a compiled method. A class may be unloaded at any time, so all can fail.
 */
#pragma once

#include "dump_file.h"

#include <jvmti.h>

/* "app.Main.run(int)", for the caller to free; or NULL. */
char *method_name(jvmtiEnv *jvmti, jmethodID method);

/* The arguments of a CompiledMethodLoad event. */
struct compiled_method {
    jmethodID method;
    const char *code;
    size_t size;
    const jvmtiAddrLocationMap *places;
    jint place_count;
    const void *compile_info;
};

/* Inlined code gets the lines of the method that it came from. */
void method_lines(jvmtiEnv *jvmti, const struct compiled_method *compiled, struct line_list *lines);
