/* A small call tree with inlined and recursive calls, run by two threads and a child process. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static _Thread_local volatile unsigned long sink;
static long milliseconds;

INLINED void inner_inline(int count)
{
    for (int i = 0; i < count; i++)
        sink += 3;
}

INLINED void outer_inline(int count)
{
    inner_inline(count);
    sink++;
}

KEPT void leaf(int count)
{
    outer_inline(count);
}

KEPT void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        leaf(50000);
    sink++;
}

KEPT void left(void)
{
    leaf(300000);
    sink++;
}

KEPT void right(void)
{
    for (int i = 0; i < 150000; i++)
        sink += 5;
    leaf(100000);
    recurse(3);
    sink++;
}

KEPT void *run(void *name)
{
    struct rusage used;
    if (name)
        pthread_setname_np(pthread_self(), name);
    do {
        left();
        right();
        getrusage(RUSAGE_THREAD, &used);
    } while (used.ru_utime.tv_sec * 1000 + used.ru_utime.tv_usec / 1000 < milliseconds);
    return NULL;
}

int main(int argc, char **argv)
{
    milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    if (fork() == 0) {
        run("child");
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, run, "helper");
    run(NULL);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
