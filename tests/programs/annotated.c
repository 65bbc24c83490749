/* A loop with an inlined function, a call and a variable. It needs no C library. */
volatile long total;

static inline long square(long value)
{
    return value * value + total;
}

__attribute__((noinline)) void rare(void)
{
    total++;
}

__attribute__((noinline)) long work(long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
        sum += square(i);
        if (sum % 1024 == 5)
            rare();
    }
    return sum;
}

int main(void)
{
    return work(30000000) == 1;
}
