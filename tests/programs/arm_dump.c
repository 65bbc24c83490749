/*
 * For aarch64, with no C library. From the bottom of a few calls, writes what a sample would hold:
 * x29, x30, sp and pc, and then the stack.
 */
#ifdef __aarch64__
#define KEPT __attribute__((noinline))

static volatile long sink;
static char *stack_top;

static inline __attribute__((always_inline)) void system_call(long number, long a, long b, long c)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
}

KEPT void leaf(void)
{
    static long state[4];
    __asm__ volatile("mov x9, sp; adr x10, .; stp x29, x30, [%0]; stp x9, x10, [%0, 16]"
                     :
                     : "r"(state)
                     : "x9", "x10", "memory");
    system_call(64, 1, (long)state, sizeof(state));
    system_call(64, 1, state[2], (long)stack_top - state[2]);
}

KEPT void recurse(int depth)
{
    volatile char room[40];
    room[0] = 1;
    if (depth)
        recurse(depth - 1);
    else
        leaf();
    sink += room[0];
}

KEPT int main(void)
{
    recurse(2);
    return (int)sink;
}

void _start(void)
{
    stack_top = (char *)__builtin_frame_address(0) + 16;
    sink = main();
    system_call(93, 0, 0, 0);
}
#endif
