"""Small recordings of the kinds that are hard to come by, for tests and as seeds for fuzzing."""

import struct
from unittest import mock

from support import perfdata
from support.perfdata import (
    USUAL_FIELDS,
    Event,
    Feature,
    Record,
    Recording,
    Sample,
    padded,
    record,
    string,
    u32,
    u64,
)

CHAINED = USUAL_FIELDS | Sample.CALLCHAIN
CONTEXT_DEFERRED, DEFERRED_CHAIN = -640, 22
FLAGS = slice(40, 48)


def u16(*values):
    return perfdata.struct.pack(f"={len(values)}H", *values)


class BigEndian:
    """Stands in for the struct module."""

    @staticmethod
    def pack(layout, *values):
        return struct.pack(layout.replace("=", ">"), *values)


def is_big_endian():
    return perfdata.struct is BigEndian


def bit_fields(*fields):
    """A word from (width, value) pairs. A big-endian compiler fills it from the top."""
    word = used = 0
    for width, value in fields:
        word |= value << (64 - used - width if is_big_endian() else used)
        used += width
    return u64(word)


class FlaggedEvent(Event):
    """An event with precise_ip 2, and with deferred call chains if `defers` is set."""

    defers = False

    def attr(self):
        attr = bytearray(super().attr())
        attr[FLAGS] = bit_fields((15, 0), (2, 2), (1, 0), (1, 1), (19, 0), (1, self.defers))
        return bytes(attr)


def big_endian(make, pipe=False):
    """The bytes of make(), as a big-endian machine would have written them."""
    with mock.patch.object(perfdata, "struct", BigEndian):
        recording = make()
        return b"2ELIFREP" + (recording.as_pipe() if pipe else recording.as_file())[8:]


def every_field(ksymbol=True):
    """Two events whose samples have nearly every field, among many other records."""
    fields = Sample((1 << 17) - 1)
    layout = dict(fields=fields, read_format=15, user_registers=0x181, stack_size=16, branch_type=8)
    events = [FlaggedEvent(**layout), FlaggedEvent("faults", config=2, id=2, **layout)]
    recording = Recording(events)
    recording.features |= {
        Feature.HOSTNAME: string("host"),
        Feature.NRCPUS: u32(2, 2),
        Feature.TOTAL_MEM: u64(4096),
        Feature.CMDLINE: u32(2) + string("perf") + string("record"),
        Feature.BUILD_ID: record(0, u32(-1) + bytes(range(24)) + b"/bin/app" + bytes(4), misc=2),
        Feature.NUMA_TOPOLOGY: u32(1, 0) + u64(9, 8) + string("0-1"),
        Feature.PMU_MAPPINGS: u32(1, 4) + string("cpu"),
        Feature.GROUP_DESC: u32(1) + string("pair") + u32(0, 2),
        Feature.SAMPLE_TIME: u64(10**9, 2 * 10**9),
    }
    recording.data += record(69, u64(1, 1, 0, 0, 100)) + record(73, u64(1, 100) + bytes(16))
    recording.data += record(74, u16(0, 2, 0, 1)) + record(79, u64(31, 12345, 6789))
    recording.comm("app", tid=101)
    recording.mmap(0x1000, 0x1000, "/bin/app", offset=0x2000)
    recording.task(Record.FORK, 102, parent=100)
    if ksymbol:
        recording.add(17, u64(0x9000) + u32(16) + u16(1, 0) + padded("bpf_prog"))
    for n in (1, 2, 3):
        read = u64(2, 50 * n, 40 * n, 7 * n, 1, 9 * n, 2)
        flags = bit_fields((1, 1), (1, 0), (1, 0), (1, 0), (16, 300 + n), (4, 4))
        rest = u32(4) + b"abcd" + u64(1, 0x1010, 0x1020) + flags + u64(2, 1, 0x7000, 0x1010)
        rest += u64(16) + bytes(16) + u64(16, 33, 0x68100142)
        chain = [perfdata.CONTEXT_USER, 0x1010, 0x1100]
        recording.sample(0x1010, chain, addr=0x5000, read=read, rest=rest, tid=101, cpu=n)
        recording.end_round()
    recording.lost(3)
    recording.task(Record.EXIT, 102, parent=100)
    return recording


def deferring():
    """An empty recording of an event whose user stacks come later."""
    event = FlaggedEvent(fields=CHAINED)
    event.defers = True
    recording = Recording([event])
    recording.mmap(0x1000, 0x1000, "/app")
    return recording


def defer(recording, ip, cookie, **origin):
    chain = [perfdata.CONTEXT_KERNEL, ip, CONTEXT_DEFERRED, cookie]
    recording.sample(ip, chain, misc=perfdata.KERNEL, **origin)


def complete(recording, cookie, *stack, **origin):
    recording.add(DEFERRED_CHAIN, u64(cookie, len(stack), *stack), perfdata.USER, **origin)


def tracepoint_format(name, number, print_format='"pid=%d", REC->pid'):
    return (
        f"name: {name}\nID: {number}\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
        "\tfield:pid_t pid;\toffset:4;\tsize:4;\tsigned:1;\n"
        "\tfield:char comm[4];\toffset:8;\tsize:4;\tsigned:0;\n\n"
        f"print fmt: {print_format}\n"
    )


def sleeping():
    """Thread 7 leaves the CPU in 0x1010, and thread 100 later reports that it slept 5000 ns."""
    names = ("sched_switch", "sched_stat_sleep")
    fields = CHAINED | Sample.RAW
    events = [Event(f"sched:{name}", 2, n, fields, n) for n, name in enumerate(names, 1)]
    recording = Recording(events)
    formats = [tracepoint_format(name, n) for n, name in enumerate(names, 1)]
    recording.features[Feature.TRACING_DATA] = perfdata.tracing_data("sched", *formats)
    chain = [perfdata.CONTEXT_USER, 0x1010]
    recording.sample(0x1010, chain, pid=7, rest=u32(12, 1, 7) + b"app\0")
    recording.sample(0x2020, period=5000, event=events[1], rest=u32(12, 2, 7) + b"app\0")
    return recording


def traced(kind=3):
    """A sample between two buffers of a hardware trace; 3 is CoreSight."""
    recording = Recording()
    recording.data += record(70, u32(kind, 0) + u64(0))
    for number, payload in enumerate((b"first...", b"second and longer" + bytes(7))):
        header = u64(len(payload), 8 * number, 0) + u32(0, 100, 0, 0)
        recording.data += record(71, header) + payload
        recording.sample(0x1010)
    recording.features[Feature.AUXTRACE] = u64(0)
    return recording


def protobuf(number, value):
    """One field: a number, or bytes."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def from_simpleperf(protobuf_symbols=True):
    """Ids that come late, a record in pieces, and the symbols of /lib/app.so."""
    late = Event("cpu-cycles", 0, 0, id=9)
    recording = Recording([Event("", 1, 1), Event("", 0, 0, id=2)])
    recording.features[129] = b"event_type_info\0task-clock,1,1\ncpu-cycles,0,0\0"
    if protobuf_symbols:
        symbol = protobuf(1, 0x5010) + protobuf(2, 0x20) + protobuf(3, b"draw")
        file = protobuf(1, b"/lib/app.so") + protobuf(2, 2) + protobuf(3, 0x5000)
        file += protobuf(4, symbol) + protobuf(6, protobuf(1, 0x4000))
    else:
        file = b"/lib/app.so\0" + u32(2) + u64(0x5000) + u32(1)
        file += u64(0x5010) + u32(0x20) + b"draw\0" + u64(0x4000)
    recording.features[132 if protobuf_symbols else 128] = u32(len(file)) + file
    kallsyms = b"ffffff8000001000 T schedule\nffffff8000002000 T _etext\n\0\0"
    whole = record(32769, u32(len(kallsyms)) + kallsyms + bytes(4))
    recording.data += record(32772, whole[:24]) + record(32772, whole[24:]) + record(32773)
    recording.data += record(32774, u64(1, 1, late.id))
    recording.mmap(0, 2**64 - 1, "[kernel.kallsyms]", pid=-1, misc=perfdata.KERNEL)
    recording.mmap(0x1000, 0x1000, "/lib/app.so", offset=0x4000)
    recording.sample(0x1018, event=late)
    recording.sample(0xFFFFFF8000001008, misc=perfdata.KERNEL)
    return recording


def every_kind():
    deferred = deferring()
    defer(deferred, 0x9010, cookie=5)
    complete(deferred, 5, 0x1010, 0x1020)
    defer(deferred, 0x9020, cookie=6)
    tools = Recording()
    tools.data += record(74, u16(1, 1, 8, 0, 0) + u64(5)) + record(75, u64(1, 0, 1))
    tools.data += record(76, u64(1, 0, 5, 6, 7)) + record(77, u64(1, 9))
    tools.data += record(78, u64(3, 1) + u16(2, 0, 0, 3))
    tools.add(8, u32(100, 100) + u64(5))
    others = [sleeping(), traced(), from_simpleperf(), from_simpleperf(False)]
    for recording in (every_field(), deferred, tools, *others):
        yield recording.as_file()
        yield recording.as_pipe()
    yield big_endian(every_field)
    yield big_endian(every_field, pipe=True)
    yield with_spare_features()


def with_spare_features():
    """An unfinished file as sear writes it, with a copy of a feature in front of its data."""
    recording = Recording()
    spare = u64(Feature.HOSTNAME, 12) + string("host") + bytes(4)
    recording.data = spare + u64(len(spare)) + b"SEARFEAT"
    gap = len(recording.data)
    recording.sample(0x1010)
    file = bytearray(recording.as_file())
    start, size = struct.unpack_from("=QQ", file, 40)
    file[40:56] = u64(start + gap, 0)
    return bytes(file[: start + size])
