/* Functions with variables of many kinds, and an SDT marker where the header for that exists. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<sys/sdt.h>)
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
volatile unsigned short shop_sold_semaphore __attribute__((section(".probes")));
#endif

struct item {
    int price;
    unsigned spare : 2, shelf : 3;
    char code[8];
    struct item *next;
    short sizes[2][3];
};

int turnover = 1000;
volatile int sink;

static inline __attribute__((always_inline)) void note(int amount)
{
    sink = amount;
}

__attribute__((noipa)) int sell(struct item *item, const char *buyer, int count)
{
    int total = item->price * count;
    note(total);
    note(count);
    turnover += total + *buyer;
#ifdef STAP_PROBE2
    if (shop_sold_semaphore)
        STAP_PROBE2(shop, sold, total, -7);
#endif
    return total;
}

/* Sells once in a child and twice itself, and then sleeps for argv[1] seconds. */
int main(int argc, char **argv)
{
    struct item other = {.price = 5};
    struct item item = {21, 1, 6, "kiwi", &other, {{1, 2, 3}, {4, 5, 6}}};
    char buyer[] = "Ann";
    if (fork() == 0)
        _exit(sell(&item, buyer, 2) != 42);
    wait(NULL);
    sell(&item, buyer, 3);
    sell(&item, buyer, 4);
    return argc > 1 ? (int)sleep((unsigned)atoi(argv[1])) : 0;
}
