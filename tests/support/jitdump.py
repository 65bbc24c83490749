"""Writes and reads jit-PID.dump, and makes recordings to go with one. Shares no code with sear."""

import collections
import struct
from dataclasses import dataclass
from pathlib import Path

from support.perfdata import Event, Recording, record, u64

LOAD, MOVE, LINES, CLOSE, UNWIND = range(5)
TIME_CONV, USE_CLOCKID, MONOTONIC = 79, 1 << 25, 1
FLAGS_AT, CLOCKID_AT = 40, 92
HEAP, HEAP_SIZE = 0x100000, 0x10000


class Dump:
    def __init__(self, cycles=False, order="<", signature=0, version=1):
        self.order, self.count = order, 0
        self.data = self.pack("6I2Q", 0x4A695444, version, 40, 62, signature, 100, 0, cycles)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, time, body=b""):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, size, name, index=None):
        """Returns the code's index."""
        self.count += 1
        index = self.count if index is None else index
        head = self.pack("2I4Q", 100, 100, address, address, size, index)
        self.add(LOAD, time, head + name.encode() + b"\0" + b"\x90" * size)
        return index

    def move(self, time, index, old, new, size):
        self.add(MOVE, time, self.pack("2I5Q", 100, 100, new, old, new, size, index))

    def lines(self, address, *entries):
        """Each entry is an offset, a line and the bytes of a file's name."""
        rows = [
            self.pack("Q2I", address + at, line, 0) + file + b"\0" for at, line, file in entries
        ]
        body = self.pack("2Q", address, len(rows)) + b"".join(rows)
        self.add(LINES, 0, body + bytes(-len(body) % 8))

    def save(self, pid=100):
        path = Path(f"jit-{pid}.dump").resolve()
        path.write_bytes(self.data)
        return path


@dataclass
class ClockedEvent(Event):
    clock: int = MONOTONIC

    def attr(self):
        attr = bytearray(super().attr())
        flags = struct.unpack_from("=Q", attr, FLAGS_AT)[0]
        struct.pack_into("=Q", attr, FLAGS_AT, flags | USE_CLOCKID)
        struct.pack_into("=i", attr, CLOCKID_AT, self.clock)
        return bytes(attr)


def recording_of(dump_path, event=None, first=b""):
    """Process 100 has mapped the dump and a heap by time 3."""
    recording = Recording(events=[event or ClockedEvent()], data=first)
    recording.comm("app", time=1)
    recording.mmap(0x1000, 0x1000, str(dump_path), time=2)
    recording.mmap(HEAP, HEAP_SIZE, "//anon", time=3)
    return recording


def time_conversion(shift, multiplier, zero, long_form=None):
    """`long_form` is the counter's base and mask, whether it has a zero and whether it wraps."""
    rest = u64(*long_form[:2]) + bytes(long_form[2:]).ljust(8, b"\0") if long_form else b""
    return record(TIME_CONV, u64(shift, multiplier, zero) + rest)


def convert_to_own_clock(path, clock_pairs):
    """Relabels monotonic times as the kernel's own, given (TSC, time) at two instants."""
    (cycles, time), (later_cycles, later_time) = clock_pairs
    multiplier = ((later_time - time) << 31) // (later_cycles - cycles)
    conversion = time_conversion(31, multiplier, time - (cycles * multiplier >> 31))
    data = bytearray(Path(path).read_bytes())
    at = 16
    while struct.unpack_from("=I", data, at)[0] == 64:  # ATTR, at the start of a pipe
        flags = struct.unpack_from("=Q", data, at + 8 + FLAGS_AT)[0]
        struct.pack_into("=Q", data, at + 8 + FLAGS_AT, flags & ~USE_CLOCKID)
        at += struct.unpack_from("=H", data, at + 6)[0]
    assert at > 16
    while struct.unpack_from("=I", data, at)[0] in (64, 78, 80):  # and the features and names
        at += struct.unpack_from("=H", data, at + 6)[0]
    Path(path).write_bytes(data[:at] + conversion + data[at:])


Entry = collections.namedtuple("Entry", "kind time address size name")


def read(path):
    """The whole records of a dump, and how many bytes are left after them."""
    data, entries, at = Path(path).read_bytes(), [], 40
    while at + 16 <= len(data):
        kind, size, time = struct.unpack_from("<IIQ", data, at)
        if at + size > len(data):
            break
        if kind == LOAD:
            name = data[at + 56 : data.index(0, at + 56)].decode()
            entries.append(Entry(kind, time, *struct.unpack_from("<2Q", data, at + 32), name))
        else:
            address = struct.unpack_from("<Q", data, at + 16)[0] if kind == LINES else 0
            entries.append(Entry(kind, time, address, 0, ""))
        at += size
    return entries, len(data) - at


def names(tool, path="perf.data", *options):
    """The function of each sample, in order."""
    text = tool("script", "-G", "-F", "ip,sym", "-i", path, *options).stdout
    return [line.split(None, 1)[1].strip() for line in text.splitlines()]


def jit_samples(tool, path):
    """(thread name, function) of each sample in a dump, an image or anonymous code."""
    found = []
    for line in tool("script", "-G", "-F", "comm,ip,sym,dso", "-i", path).stdout.splitlines():
        head, _, place = line.rpartition(" (")
        if any(mark in place for mark in ("/jit-", "/jitted-", "/tmp/perf-", "[unknown]")):
            comm, _, name = head.split(None, 2)
            found.append((comm, name))
    return found
