#include "arch/syscalls.h"

#include "base/words.h"

#include <elf.h>

/* On aarch64, newer headers have a file of the name that x86's has. */
static const char *const x86_64_names[SYSCALL_LIMIT] = {
    [SYSCALL_LIMIT - 1] = NULL,
#ifdef __x86_64__
#include "syscalls_x86_64.h"
#endif
};

static const char *const i386_names[SYSCALL_LIMIT] = {
    [SYSCALL_LIMIT - 1] = NULL,
#if defined __x86_64__ || defined __i386__
#include "syscalls_i386.h"
#endif
};

static const char *const aarch64_names[SYSCALL_LIMIT] = {
    [SYSCALL_LIMIT - 1] = NULL,
#include "syscalls_aarch64.h"
};

/* These have one number everywhere, and may be newer than the headers. */
#define FIRST_RECENT 451
static const char *const recent_names[] = {
    "cachestat",         "fchmodat2",         "map_shadow_stack", "futex_wake",
    "futex_wait",        "futex_requeue",     "statmount",        "listmount",
    "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
    "setxattrat",        "getxattrat",        "listxattrat",      "removexattrat",
    "open_tree_attr",    "file_getattr",      "file_setattr"};

const char *syscall_name(const struct arch *arch, bool is_32_bit, u64 number)
{
    const char *const *names = NULL;
    if (arch->elf_machine == EM_X86_64 || arch->elf_machine == EM_386)
        names = is_32_bit || arch->elf_machine == EM_386 ? i386_names : x86_64_names;
    else if (arch->elf_machine == EM_AARCH64 && !is_32_bit)
        names = aarch64_names;
    if (!names || number >= SYSCALL_LIMIT)
        return NULL;
    return !names[number] && number - FIRST_RECENT < COUNT_OF(recent_names)
               ? recent_names[number - FIRST_RECENT]
               : names[number];
}

const char *syscall_kernel_name(const char *name)
{
    static const char *const renamed[][2] = {{"stat", "newstat"},   {"fstat", "newfstat"},
                                             {"lstat", "newlstat"}, {"uname", "newuname"},
                                             {"umount2", "umount"}, {"sendfile", "sendfile64"}};
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (string_equals(name, renamed[i][0]))
            return renamed[i][1];
    return name;
}
