/*
 * libsear-jvmti.so: writes a JVM's generated code to a jitdump. Whatever goes wrong, the JVM is
 * told that all is well, because any other answer stops it from starting.
 */
#include "methods.h"

#include <stdlib.h>

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code,
                              jint place_count, const jvmtiAddrLocationMap *places,
                              const void *compile_info)
{
    /* The code may be running already, so no time is lost before reading the clock. */
    uint64_t time = dump_file_now();
    if (size <= 0)
        return;
    struct line_list lines = {0};
    char *name = method_name(jvmti, method);
    method_lines(
        jvmti,
        &(struct compiled_method){method, code, (size_t)size, places, place_count, compile_info},
        &lines);
    /* Even without a name, it replaces whatever was at its address. */
    dump_file_add(time, name ? name : "unknown Java method", code, (size_t)size, &lines);
    free(lines.data);
    free(name);
}

/* The interpreter, stubs and adapters. */
static void JNICALL on_other_code(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
    (void)jvmti;
    if (size > 0)
        dump_file_add(dump_file_now(), name ? name : "stub", code, (size_t)size,
                      &(struct line_list){0});
}

/* Methods that were compiled while the JVM was starting got no event. */
static void JNICALL on_started(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jni, (void)thread;
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static jvmtiError subscribe(jvmtiEnv *jvmti)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                        JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_VM_INIT};
    jvmtiEventCallbacks callbacks = {.VMInit = on_started,
                                     .CompiledMethodLoad = on_method,
                                     .DynamicCodeGenerated = on_other_code};
    jvmtiCapabilities needed = {.can_generate_compiled_method_load_events = 1};
    jvmtiCapabilities for_lines = {.can_get_source_file_name = 1, .can_get_line_numbers = 1};
    jvmtiError error = (*jvmti)->AddCapabilities(jvmti, &needed);
    if (!error && (*jvmti)->AddCapabilities(jvmti, &for_lines))
        agent_warn("this JVM does not give source lines");
    if (!error)
        error = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks));
    for (size_t i = 0; !error && i < sizeof(events) / sizeof(*events); i++)
        error = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return error;
}

/* NULL if there is nothing more to do. The JVM loads agents one at a time. */
static jvmtiEnv *start(JavaVM *vm, const char *options)
{
    static bool was_started;
    if (options && *options)
        agent_warn("there are no options, so '%s' has no effect; JITDUMPDIR chooses the folder",
                   options);
    if (was_started || !dump_file_open())
        return NULL;
    was_started = true;
    jvmtiEnv *jvmti = NULL;
    int error = (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
    error = error ? error : (int)subscribe(jvmti);
    if (error)
        agent_warn("this JVM does not report its compiled code (error %d)", error);
    return error ? NULL : jvmti;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    start(vm, options);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    jvmtiEnv *jvmti = start(vm, options);
    if (jvmti && ((*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED) ||
                  (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD)))
        agent_warn("this JVM does not replay the code that it has compiled so far");
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm)
{
    (void)vm;
    dump_file_close();
}
