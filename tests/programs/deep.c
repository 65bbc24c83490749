/* Spins at the bottom of a recursion that is argv[1] calls deep, with 200 bytes in each frame. */
#include <stdlib.h>
#include <time.h>

volatile unsigned long watched;

__attribute__((noinline)) void descend(long depth)
{
    volatile char frame[200];
    frame[0] = (char)depth;
    if (depth) {
        descend(depth - 1);
    } else {
        while (clock() < CLOCKS_PER_SEC / 5)
            for (int i = 0; i < 1000000; i++)
                frame[1] = (char)i;
        for (int i = 0; i < 25; i++)
            watched = (unsigned long)i;
    }
    frame[2] = frame[0];
}

int main(int argc, char **argv)
{
    descend(argc > 1 ? strtol(argv[1], NULL, 10) : 100);
    return 0;
}
