#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE (4 * KIB)
#define HUGE_PAGE (2 * MIB)

static void *checked(void *memory)
{
    if (memory)
        return memory;
    fputs("sear: out of memory\n", stderr);
    _exit(1);
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
    memory = checked(reallocarray(memory, count ? count : 1, size));
    /* The whole mapping: advice for a part would split it, and it could then not be moved. */
    size_t lead = (uintptr_t)memory % PAGE;
    if (count * size >= 2 * HUGE_PAGE)
        madvise((u8 *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
    return memory;
}

void *alloc_large(size_t size)
{
    void *memory = NULL;
    if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, MAX(size, 1)))
        return NULL;
    if (size >= HUGE_PAGE)
        madvise(memory, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *alloc_table(size_t size)
{
    /* With calloc, a page that is read first takes two faults, and the second stops every core. */
    return memset(checked(alloc_large(size)), 0, size);
}

char *alloc_string(const char *string)
{
    return checked(strdup(string));
}

char *alloc_substring(const char *string, size_t length)
{
    return checked(strndup(string, length));
}

char *alloc_format(const char *format, ...)
{
    va_list arguments;
    char *string;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : string);
}

void alloc_cleanup(void *variable)
{
    free(*(void **)variable);
}
