"""Runs a command and takes its wall time and peak memory."""

import os
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence

from harness.model import Contest, Measurement, TooSlow, Unavailable

# perf can outgrow the machine on a large call graph.
ADDRESS_SPACE_LIMIT = 12 << 30
LONGEST_RUN = 900.0


def measure_once(command: Sequence[str], most_seconds: float = LONGEST_RUN) -> Measurement:
    with tempfile.TemporaryFile() as complaints:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=complaints
        )
        resource.prlimit(process.pid, resource.RLIMIT_AS, (ADDRESS_SPACE_LIMIT,) * 2)
        deadline = threading.Timer(most_seconds, process.kill)
        deadline.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        deadline.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if seconds >= most_seconds:
            raise TooSlow(f"{command[0]} was stopped after {seconds:.0f} s")
        if process.returncode:
            complaints.seek(0)
            last_words = complaints.read().decode(errors="replace").strip()[-200:]
            raise Unavailable(f"{command[0]} ended with status {process.returncode}: {last_words}")
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def measure(
    contest: Contest,
    command: Sequence[str],
    most_runs: int,
    budget_seconds: float,
    most_seconds: float = LONGEST_RUN,
) -> Measurement:
    """The fastest run. No further run starts once the budget is spent."""
    once = contest.measure_once or (lambda words: measure_once(words, most_seconds))
    runs = [once(command)]
    while len(runs) < most_runs and sum(run.seconds for run in runs) < budget_seconds:
        runs.append(once(command))
    return min(runs, key=lambda run: run.seconds)
