/* Spins in one function until it gets SIGUSR1, and from then on in another. */
#include <signal.h>
#include <unistd.h>

#define LONGEST_LIFE 120

static volatile sig_atomic_t is_late;
static volatile unsigned long sink;

static void move_on(int number)
{
    is_late = number;
}

__attribute__((noinline)) void early(void)
{
    while (!is_late)
        sink++;
    /* A call gives the function a frame of its own. */
    getpid();
}

__attribute__((noinline)) void late(void)
{
    while (is_late)
        sink += 2;
}

int main(void)
{
    signal(SIGUSR1, move_on);
    alarm(LONGEST_LIFE);
    early();
    late();
    return 0;
}
