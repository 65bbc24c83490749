"""Running sear, perf and other programs."""

import os
import shutil
import subprocess
import tempfile

import pytest

SANITIZER_MARKS = ("Sanitizer:", "runtime error:")


def require(program):
    """The path of a program; skips the test where it is not installed."""
    path = shutil.which(program)
    if not path:
        pytest.skip(f"{program} is not installed")
    return path


class Tool:
    """A program to call with words: tool("report", "-n").stdout."""

    def __init__(self, *command):
        self.command = [str(word) for word in command]

    def words(self, *arguments):
        return self.command + [str(word) for word in arguments]

    def __call__(self, *arguments, status=0, env=None, timeout=120, text=True, **options):
        """Asserts the exit status, unless that is None. `env` adds to the environment."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        # Not a pipe: that would become the default output of record, as it does in perf.
        with tempfile.TemporaryFile() as output:
            result = subprocess.run(
                self.words(*arguments),
                stdout=output,
                stderr=subprocess.PIPE,
                env=os.environ | (env or {}),
                timeout=timeout,
                errors="backslashreplace" if text else None,
                **options,
            )
            output.seek(0)
            written = output.read()
        result.stdout = written.decode(errors="backslashreplace") if text else written
        complaints = result.stderr if text else result.stderr.decode(errors="replace")
        assert not any(mark in complaints for mark in SANITIZER_MARKS), complaints
        assert status is None or result.returncode == status, complaints
        return result

    def start(self, *arguments, **options):
        """Runs in the background; the caller ends the process."""
        return subprocess.Popen(self.words(*arguments), **options)
