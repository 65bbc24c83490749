#include "dump_file.h"

#include "jit/format.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ELF_MACHINE EM_X86_64
#define HAS_CYCLES true
#define read_cycles() __builtin_ia32_rdtsc()
#elif defined(__aarch64__)
#define ELF_MACHINE EM_AARCH64
#define HAS_CYCLES false
#define read_cycles() 0
#else
#define ELF_MACHINE EM_NONE
#define HAS_CYCLES false
#define read_cycles() 0
#endif

/* The JVM gives an agent no other place for its state. */
static struct {
    pthread_mutex_t lock;
    int fd; /* -1 when nothing more will be written */
    bool was_tried, stamps_cycles;
    off_t size;
    uint64_t next_index;
    char path[PATH_MAX];
} dump = {PTHREAD_MUTEX_INITIALIZER, -1};

void agent_warn(const char *format, ...)
{
    char message[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    fprintf(stderr, "sear-jvmti: %s\n", message);
}

void line_list_add(struct line_list *lines, const void *address, uint32_t number, const char *file)
{
    struct jitdump_line line = {(uintptr_t)address, number};
    size_t name_size = strlen(file) + 1, size = lines->size + sizeof(line) + name_size;
    if (size > lines->capacity) {
        char *grown = realloc(lines->data, 2 * size);
        if (!grown)
            return;
        lines->data = grown;
        lines->capacity = 2 * size;
    }
    memcpy(mempcpy(lines->data + lines->size, &line, sizeof(line)), file, name_size);
    lines->size = size;
    lines->count++;
}

uint64_t dump_file_now(void)
{
    if (dump.stamps_cycles)
        return read_cycles();
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void stop(void)
{
    close(dump.fd);
    dump.fd = -1;
}

/* Unbuffered, so that a JVM that is killed loses nothing; and the kernel, not the agent, reads the
 * code, so that a bad address is an error and not a crash. The caller holds the lock. */
static void append(struct iovec *pieces, int count)
{
    off_t size = dump.size;
    while (dump.fd >= 0 && count) {
        ssize_t written = writev(dump.fd, pieces, count);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0) {
            agent_warn("cannot write %s: %s; code compiled from now on will have no names",
                       dump.path, strerror(written ? errno : ENOSPC));
            /* Readers cope with half a record too, so a failure here does not matter. */
            (void)!ftruncate(dump.fd, dump.size);
            return stop();
        }
        size += written;
        for (; count && (size_t)written >= pieces->iov_len; pieces++, count--)
            written -= (ssize_t)pieces->iov_len;
        if (count)
            *pieces = (struct iovec){(char *)pieces->iov_base + written,
                                     pieces->iov_len - (size_t)written};
    }
    dump.size = size;
}

static bool extend_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

static bool extend_path(const char *format, ...)
{
    size_t used = strlen(dump.path), room = sizeof(dump.path) - used;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(dump.path + used, room, format, arguments);
    va_end(arguments);
    errno = ENAMETOOLONG;
    return length >= 0 && (size_t)length < room;
}

static bool enter_folder(const char *name)
{
    return extend_path("%s", name) && (!mkdir(dump.path, 0755) || errno == EEXIST);
}

/* Where perf's agent puts it, so that the same clean-up applies. */
static bool create_file(void)
{
    const char *base = getenv("JITDUMPDIR");
    base = base && *base ? base : getenv("HOME");
    time_t now = time(NULL);
    struct tm date = {0};
    localtime_r(&now, &date);
    if (!enter_folder(base && *base ? base : ".") || !enter_folder("/.debug") ||
        !enter_folder("/jit") ||
        !extend_path("/java-jit-%04d%02d%02d.XXXXXX", date.tm_year + 1900, date.tm_mon + 1,
                     date.tm_mday) ||
        !mkdtemp(dump.path) || !extend_path("/jit-%d.dump", getpid()))
        return false;
    dump.fd = open(dump.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return dump.fd >= 0;
}

static void start(void)
{
    const char *cycles = getenv(JITDUMP_CYCLES_VARIABLE);
    bool wants_cycles = cycles && *cycles && strcmp(cycles, "0") != 0;
    if (wants_cycles && !HAS_CYCLES)
        agent_warn("%s works only on x86-64; times are from CLOCK_MONOTONIC",
                   JITDUMP_CYCLES_VARIABLE);
    dump.stamps_cycles = wants_cycles && HAS_CYCLES;
    if (!create_file())
        return agent_warn("cannot create %s: %s; name another folder in JITDUMPDIR", dump.path,
                          strerror(errno));
    struct jitdump_header header = {.magic = JITDUMP_MAGIC,
                                    .version = JITDUMP_VERSION,
                                    .size = sizeof(header),
                                    .elf_machine = ELF_MACHINE,
                                    .pid = (uint32_t)getpid(),
                                    .time = dump_file_now(),
                                    .flags = dump.stamps_cycles ? JITDUMP_STAMPS_CYCLES : 0};
    append(&(struct iovec){&header, sizeof(header)}, 1);
    /* A profiler learns of the dump from this mapping, so it stays for the life of the process. */
    if (dump.fd >= 0 &&
        mmap(NULL, sizeof(header), PROT_READ | PROT_EXEC, MAP_PRIVATE, dump.fd, 0) == MAP_FAILED) {
        agent_warn("cannot map %s: %s; name a folder that is not mounted noexec in JITDUMPDIR",
                   dump.path, strerror(errno));
        stop();
    }
}

bool dump_file_open(void)
{
    pthread_mutex_lock(&dump.lock);
    if (!dump.was_tried)
        start();
    dump.was_tried = true;
    bool is_open = dump.fd >= 0;
    pthread_mutex_unlock(&dump.lock);
    return is_open;
}

void dump_file_add(uint64_t time, const char *name, const void *code, size_t size,
                   const struct line_list *lines)
{
    size_t name_size = strlen(name) + 1;
    struct jitdump_lines table = {{JITDUMP_LINES, (uint32_t)(sizeof(table) + lines->size), time},
                                  (uintptr_t)code,
                                  lines->count};
    struct jitdump_load load = {
        .prefix = {JITDUMP_LOAD, (uint32_t)(sizeof(load) + name_size + size), time},
        .pid = (uint32_t)getpid(),
        .tid = (uint32_t)syscall(SYS_gettid),
        .unused_address = (uintptr_t)code,
        .address = (uintptr_t)code,
        .size = size};
    struct iovec pieces[] = {{&table, lines->count ? sizeof(table) : 0},
                             {lines->data, lines->size},
                             {&load, sizeof(load)},
                             {(void *)name, name_size},
                             {(void *)code, size}};
    /* The lines apply to whichever load comes next, so both go out under one lock. */
    pthread_mutex_lock(&dump.lock);
    load.index = dump.next_index++;
    append(pieces, sizeof(pieces) / sizeof(*pieces));
    pthread_mutex_unlock(&dump.lock);
}

void dump_file_close(void)
{
    struct jitdump_prefix record = {JITDUMP_CLOSE, sizeof(record), dump_file_now()};
    pthread_mutex_lock(&dump.lock);
    append(&(struct iovec){&record, sizeof(record)}, 1);
    if (dump.fd >= 0)
        stop();
    pthread_mutex_unlock(&dump.lock);
}
