"""Helpers for tests that compare report and script with perf."""

import re

import pytest

# Samples of user code alone, so that no run has to read the kernel's symbols.
USER_CLOCK = ("-e", "cpu-clock:u")
TREE_FLAGS = ("-O1", "-g", "-fno-omit-frame-pointer", "-fno-plt", "-pthread")


def record(sear, folder, *arguments):
    """Records into a folder, without the build-id cache, and returns the file."""
    path = folder / "perf.data"
    sear("record", "-N", "-o", path, *arguments)
    return path


def require_version(perf, *wanted):
    found = re.search(r"(\d+)\.(\d+)", perf("--version").stdout)
    # A perf that was built outside its git tree may not know its version.
    if found and (int(found[1]), int(found[2])) < wanted:
        pytest.skip("this perf prints it differently from 6.12; set PERF")


def lines(text):
    """The words of each line that has any. Versions of perf differ in their padding and tips."""
    return [
        line.split() for line in text.splitlines() if line.strip() and "tip" not in line.lower()
    ]


def entries(report):
    """Each row of a report with its graph, as words. Sorted, for perf orders ties by chance."""
    found = []
    for line in report.splitlines():
        if re.match(r" +\d+\.\d\d% +\S", line):
            found.append([])
        if found and line.strip() and line[0] != "#":
            found[-1].append(line.split())
    assert found, report
    return sorted(found)
