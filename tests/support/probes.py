"""Probes are machine-wide, so each test has a group of its own."""

import contextlib
import uuid

import pytest

from support.live import require_root
from support.tools import Tool, require


@contextlib.contextmanager
def probe_group(sear, program):
    require_root("placing a probe")
    group = f"test_{uuid.uuid4().hex[:12]}"
    try:
        trial = sear("probe", "-x", program, f"{group}:trial=main", status=None)
        if trial.returncode:
            pytest.skip(f"no probes here: {trial.stderr.strip()}")
        sear("probe", "-d", f"{group}:trial")
        yield group
    finally:
        sear("probe", "-d", f"{group}:*", status=None)


def with_own_mounts(perf):
    """perf mounts tracefs, and would leave it so."""
    tool = Tool(require("unshare"), "-m", *perf.command)
    if tool("--version", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    return tool
