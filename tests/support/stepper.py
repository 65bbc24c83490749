"""Recordings of hardware that is not there, made by single-stepping a real program."""

import platform

import pytest

from support.paths import BUILD
from support.tools import Tool

STEPPED_FLAGS = ("-O1", "-g", "-static", "-pthread", "-fno-stack-protector")


def step(*arguments):
    """Runs tests/tools/stepper, whose main.c lists the options."""
    if platform.machine() != "x86_64":
        pytest.skip("the stepper models x86-64")
    # The C library's start-up takes time for each variable.
    stepper = Tool("env", "-i", "JITDUMP_USE_ARCH_TIMESTAMP=1", BUILD / "tests/tools/stepper")
    result = stepper(*arguments, status=None)
    if "cannot ptrace" in result.stderr:
        pytest.skip(result.stderr.strip())
    assert result.returncode == 0, result.stderr
