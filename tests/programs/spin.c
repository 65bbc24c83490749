/* Spends its time in `hot` and `warm`, three to one, for the milliseconds of CPU in argv[1]. */
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline))

static volatile unsigned long sink;

#ifdef EXTRA_FUNCTION
/* Moves the other functions, so that one build's symbols are wrong for the other's addresses. */
KEPT void never_runs(void)
{
    __asm__ volatile(".fill 256, 4, 0");
}
#endif

KEPT void hot(void)
{
    for (int i = 0; i < 300000; i++)
        sink += 3;
}

KEPT void warm(void)
{
    for (int i = 0; i < 100000; i++)
        sink += 5;
}

KEPT void work(void)
{
    hot();
    warm();
    sink++;
}

int main(int argc, char **argv)
{
    long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
        work();
    return 0;
}
