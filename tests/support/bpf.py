"""The header sections of a BPF program, built by hand."""

from support.perfdata import u32, u64

NAME = "bpf_prog_0000000000000000_made"


def sections(address, code, source):
    """BPF_PROG_INFO and BPF_BTF for one function, whose tag is zero, from line 7 of made.c."""
    strings = b"\0made.c\0" + source.encode() + b"\0"
    types = u32(1, 1 << 24, 4, 32)
    btf = u32(0x1EB9F, 24, 0, len(types), len(types), len(strings)) + types + strings
    # The function's address and size, its tag, its line, and then its code.
    arrays = u64(address, len(code), 0) + u32(0, 1, 8, 7 << 10) + code
    info = u32(1, 1) + bytes(8) + u32(len(code), 0) + u64(40) + bytes(72)
    info += u32(1, 1) + u64(0, 8) + u32(5, 0) + u64(0) + u32(0, 1) + u64(24, 0)
    info += u32(1, 16, 8, 1) + u64(16)
    programs = u32(1, len(info), len(arrays)) + u64(0x1F9) + info + arrays
    return programs, u32(1, 5, len(btf)) + btf
