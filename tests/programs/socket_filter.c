/*
 * Loads a socket filter that has source lines, and sends packets through it. Prints a line when it
 * is loaded. With an argument, goes on until it is killed. Exits with 77 if it may not load one.
 */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define STEPS 2000

#define STRINGS "\0int\0scramble\0filter.c\0value = seed();\0value *= 0x1234567;\0return value;"
enum { INT = 1, NAME = 5, PATH = 14, SEED = 23, MULTIPLY = 39, RETURN = 59 };

static int load_types(void)
{
    struct {
        struct btf_header header;
        uint32_t types[10];
        char strings[sizeof(STRINGS)];
    } btf = {{BTF_MAGIC, BTF_VERSION, 0, sizeof(btf.header), 0, sizeof(btf.types),
              sizeof(btf.types), sizeof(STRINGS)},
             {INT, BTF_KIND_INT << 24, 4, 32, 0, BTF_KIND_FUNC_PROTO << 24, 1, NAME,
              BTF_KIND_FUNC << 24, 2},
             STRINGS};
    union bpf_attr request;
    memset(&request, 0, sizeof(request));
    request.btf = (uintptr_t)&btf;
    request.btf_size = sizeof(btf.header) + sizeof(btf.types) + sizeof(STRINGS);
    return syscall(SYS_bpf, BPF_BTF_LOAD, &request, sizeof(request));
}

static int load_filter(void)
{
    static struct bpf_insn code[STEPS + 3] = {
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_prandom_u32}};
    for (int i = 1; i <= STEPS; i++)
        code[i] = (struct bpf_insn){BPF_ALU64 | BPF_MUL | BPF_K, .imm = 0x1234567};
    code[STEPS + 1] = (struct bpf_insn){BPF_ALU64 | BPF_OR | BPF_K, .imm = 255};
    code[STEPS + 2] = (struct bpf_insn){BPF_JMP | BPF_EXIT};
    struct bpf_func_info function = {0, 3};
    struct bpf_line_info lines[] = {{0, PATH, SEED, 10 << 10},
                                    {1, PATH, MULTIPLY, 11 << 10},
                                    {STEPS + 1, PATH, RETURN, 12 << 10}};
    union bpf_attr request;
    memset(&request, 0, sizeof(request));
    request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
    request.insns = (uintptr_t)code;
    request.insn_cnt = STEPS + 3;
    request.license = (uintptr_t) "MIT";
    request.prog_btf_fd = load_types();
    request.func_info = (uintptr_t)&function;
    request.func_info_cnt = 1;
    request.func_info_rec_size = sizeof(function);
    request.line_info = (uintptr_t)lines;
    request.line_info_cnt = 3;
    request.line_info_rec_size = sizeof(lines[0]);
    return syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
}

int main(int argc, char **argv)
{
    int ends[2], filter = load_filter();
    if (filter < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ||
        setsockopt(ends[1], SOL_SOCKET, SO_ATTACH_BPF, &filter, sizeof(filter))) {
        perror(argv[0]);
        return 77;
    }
    puts("loaded");
    fflush(stdout);
    char packet = 0;
    while (argc > 1 || clock() < CLOCKS_PER_SEC / 2)
        if (write(ends[0], &packet, 1) != 1 || read(ends[1], &packet, 1) != 1)
            return 1;
    return 0;
}
