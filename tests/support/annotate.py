"""Reading what annotate prints, and recordings whose samples are at chosen places."""

import re
from collections import namedtuple

from support.perfdata import Feature, Recording, string
from support.tools import Tool, require

Instruction = namedtuple("Instruction", "figures address text")
BASE = 0x10000000


def instructions(output):
    found = re.findall(r"^((?: +[\d.]+)+) +: +([0-9a-f]+): +(.*)", output, re.M)
    return [Instruction(tuple(f.split()), int(address, 16), text) for f, address, text in found]


def source_lines(output):
    found = re.findall(r"^ +: (\d+) +(.*)", output, re.M)
    return [(int(number), text) for number, text in found if number != "0"]


def functions(path, *options):
    """Name, address and size of each."""
    rows = map(str.split, Tool(require("nm"))("-S", *options, path).stdout.splitlines())
    sized = [row for row in rows if len(row) == 4 and row[2] in "tTW"]
    return {name: (int(start, 16), int(size, 16)) for start, size, _, name in sized}


def code_segment(path):
    """The file offset, address and size of the first segment that has code."""
    listing = Tool(require("readelf"))("-lW", path).stdout
    found = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", listing)
    return [int(number, 16) for number in found.groups()]


def sampled_at(path, addresses, machine="x86_64", **options):
    """Saves a recording with a sample at each address of a file."""
    offset, start, size = code_segment(path)
    recording = Recording(features={Feature.ARCH: string(machine)}, **options)
    recording.time = 2**62
    recording.comm("app")
    notes = Tool(require("readelf"))("-n", path).stdout
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    recording.mmap(BASE + start, size, str(path), offset, build_id)
    for address in addresses:
        recording.sample(BASE + address, chain=(-512, BASE + address))
    return recording.save()
