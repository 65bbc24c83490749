/* Two functions that take equally long, unless FASTER cuts the work of one. */
#ifndef FASTER
#define FASTER 1
#endif

#define ROUNDS 300
#define STEPS 400000

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void churn(long steps)
{
    unsigned long value = sink;
    for (long i = 0; i < steps; i++)
        value = value * 6364136223846793005UL + (value >> 7);
    sink = value;
}

__attribute__((noinline)) static void tuned(void)
{
    churn(STEPS / FASTER);
}

__attribute__((noinline)) static void untouched(void)
{
    churn(STEPS);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        tuned();
        untouched();
    }
    return 0;
}
