"""Fixtures for the command-line tests. Each test runs in an empty folder that is also its home."""

import functools
import os
import subprocess

import pytest

from support.paths import BUILD, PROGRAMS
from support.tools import Tool, require

COMPILERS = {".c": "gcc", ".cpp": "g++", ".rs": "rustc"}
ORIGINAL_ENVIRONMENT = dict(os.environ)


def pytest_unconfigure(config):
    """Ends the output with the line of counts that .ci/run adds up."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        outcomes = (("passed", "xpassed"), ("failed", "error"), ("skipped", "xfailed"))
        counts = [sum(len(reporter.stats.get(name, ())) for name in names) for names in outcomes]
        reporter.write_line("{} passed, {} failed, {} skipped".format(*counts))


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("PERF_BUILDID_DIR", "DEBUGINFOD_URLS", "SEAR_WORKERS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def sear():
    return Tool(BUILD / "sear")


@pytest.fixture(scope="session")
def perf():
    """$PERF, or the installed perf, with a cap on its memory."""
    tool = Tool("prlimit", "--as=10000000000", require(os.environ.get("PERF", "perf")))
    # Ubuntu's perf is a script that fails where no build matches the running kernel.
    if tool("--version", status=None).returncode:
        pytest.skip("the installed perf does not run on this kernel")
    return tool


@pytest.fixture(scope="session")
def can_record(sear, tmp_path_factory):
    """Skips the test where the kernel does not allow sampling."""
    trial = tmp_path_factory.mktemp("trial") / "perf.data"
    result = sear("record", "-B", "-o", trial, "true", status=None)
    if result.returncode and "perf_event_open" in result.stderr:
        pytest.skip(f"cannot record here: {result.stderr.strip()}")


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("spin.c", "-O2") compiles a file of tests/programs, once, and gives the result."""

    @functools.cache
    def compile_program(source, *flags, compiler=None):
        path = PROGRAMS / source
        output = tmp_path_factory.mktemp("program") / path.stem
        command = [require(compiler or COMPILERS[path.suffix]), path, "-o", output, *flags]
        subprocess.run(command, check=True, env=ORIGINAL_ENVIRONMENT)
        return output

    return compile_program
