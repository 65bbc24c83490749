"""script behind a plug-in, and how long a program takes while its system calls are traced."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness import recordings
from harness.model import Contest, Measurement, Row, Setup, Unavailable

DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=20000"]


def time_dd(command: Sequence[str]) -> Measurement:
    """The time that dd itself reports. perf mounts tracefs, so it gets mounts of its own."""
    if os.geteuid():
        raise Unavailable("tracing takes root")
    words = ["unshare", "-m", "env", "LC_ALL=C", *command]
    result = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    seconds = re.search(r"copied, (\S+) s", result.stderr)
    if not seconds:
        raise Unavailable(f"{command[0]} cannot trace: {result.stderr.strip()[-200:]}")
    return Measurement(float(seconds[1]), float(seconds[1]), 1)


def rows(setup: Setup) -> Iterator[Row]:
    def filtered(recording: Callable[[Setup], Path]) -> Contest:
        plugin = setup.folder / "drop_everything.so"
        source = recordings.WORKLOADS / "drop_everything.c"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", plugin], check=True)
        return setup.against_perf("script", "--dlfilter", plugin, "-i", recording(setup))

    def traced(*options: str) -> Contest:
        contest = setup.against_perf("trace", *options, "-o", os.devnull, *DD)
        return Contest(contest.ours, contest.peers, measure_once=time_dd)

    yield Row("flat script --dlfilter", lambda: filtered(recordings.flat), 5)
    yield Row("dd under trace", traced, 1)
    yield Row("dd under trace -s", lambda: traced("-s"), 1)
