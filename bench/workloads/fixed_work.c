/* Does a fixed amount of work a few calls deep, and writes the seconds that it took to argv[1]. */
#include <stdio.h>
#include <time.h>

static volatile unsigned long sink;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((noinline)) static void descend(int depth)
{
    volatile char frame[512];
    frame[0] = (char)depth;
    if (depth)
        descend(depth - 1);
    unsigned long value = sink + (unsigned long)frame[0];
    for (int i = 0; i < 1000; i++)
        value = value * 6364136223846793005UL + (value >> 7);
    sink = value;
}

int main(int argc, char **argv)
{
    double start = now();
    for (int round = 0; round < 40000; round++)
        descend(20);
    double seconds = now() - start;
    FILE *out = argc > 1 ? fopen(argv[1], "w") : NULL;
    return !out || fprintf(out, "%f\n", seconds) < 0 || fclose(out);
}
