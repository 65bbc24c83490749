#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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
    return checked(reallocarray(memory, count ? count : 1, size));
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
