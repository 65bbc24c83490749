/* A short run with every kind of branch, and a deep recursion. argv[1] = "two" adds a thread. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define DEPTH 80
#define ITEM_COUNT 40

static _Thread_local volatile unsigned long sink;

KEPT static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

KEPT void choose(unsigned long number)
{
    switch (number % 7) {
    case 0:
        sink += 3;
        break;
    case 1:
        sink ^= 5;
        break;
    case 2:
        sink *= 7;
        break;
    case 3:
        sink >>= 1;
        break;
    case 4:
        sink -= 11;
        break;
    default:
        sink |= 64;
    }
}

void down_right(int depth);

KEPT void down_left(int depth)
{
    for (unsigned long i = 0; i < 8; i++)
        choose(i + sink);
    if (depth)
        down_right(depth - 1);
    sink++;
}

KEPT void down_right(int depth)
{
    if (depth % 3 == 1)
        down_right(depth - 1);
    else if (depth)
        down_left(depth - 1);
    for (unsigned long i = 0; i < 4; i++)
        choose(i);
}

KEPT void *work(void *unused)
{
    int items[ITEM_COUNT];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < ITEM_COUNT; i++)
            items[i] = (i * 37 + round) % ITEM_COUNT;
        qsort(items, ITEM_COUNT, sizeof(*items), compare);
        down_left(DEPTH);
        sink += getppid() > 0;
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t other;
    int has_other = argc > 1 && argv[1][0] == 't' && !pthread_create(&other, NULL, work, NULL);
    work(NULL);
    return has_other ? pthread_join(other, NULL) : 0;
}
