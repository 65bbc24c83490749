"""top, on programs that the test starts."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.analysis import TREE_FLAGS, USER_CLOCK
from support.live import running
from support.tmux import terminal
from support.tools import Tool


@pytest.fixture
def busy(build, can_record):
    with running(Tool(build("restless.c", *TREE_FLAGS))) as process:
        yield process


def test_the_browser_follows_a_process_and_keeps_calls_open(sear, busy):
    command = sear.words("top", *USER_CLOCK, "-p", busy.pid, "-g", "-d", 0.1, "--no-children")
    with terminal(*command) as user:
        user.until(r"\A.*\n.*\n\+ .*restless .* early")
        user.press("+")
        title = user.until(r"- [\d.]+% early\n +main").splitlines()[0]
        user.until(r"- [\d.]+% early\n +main", absent=re.escape(title))
        user.press("a")
        user.until(r"\Aearly .*Percent")
        user.press("t", "t")
        counts = user.until("^Samples")
        user.until("^Samples", absent=re.escape(counts))
        user.press("q", "f")
        user.until(r"\[frozen\]")
        user.press("f")
        busy.send_signal(signal.SIGUSR1)
        user.until(r"\] late", absent="early")
        busy.kill()
        user.until(r"\[ended\]")
        user.leave()


def test_text_ends_with_the_process_and_memory_stays_level(sear, busy):
    arguments = ("top", *USER_CLOCK, "-p", busy.pid, "-d", 0.1, "-E", 1, "-n", "-g")
    options = {
        "stdout": subprocess.PIPE,
        "text": True,
        "env": {"ASAN_OPTIONS": "quarantine_size_mb=0"},
    }
    with running(sear, *arguments, **options) as top:
        sizes, rows = [], []
        for line in top.stdout:
            if "PerfTop" in line and len(sizes) < 36:
                assert f"(target_pid: {busy.pid})" in line
                status = Path(f"/proc/{top.pid}/status").read_text()
                sizes.append(int(re.search(r"RssAnon:\s*(\d+)", status)[1]))
            if len(sizes) == 36:
                busy.kill()
            rows += re.findall(r"^ +[\d.]+% +[\d.]+% +\d+ +\S+ +\[\.\] ", line)
        assert top.wait() == 0
    assert len(sizes) >= len(rows) - 3 > 10
    assert sizes[-1] - sizes[18] < 2048


def test_it_starts_afresh_when_new_programs_make_it_grow(sear, can_record):
    with running(Tool("sh", "-c", "while env true; do :; done")) as shell:
        arguments = ("top", *USER_CLOCK, "-p", shell.pid, "-d", 0.1, "--max-growth", "32K")
        with terminal(*sear.words(*arguments), width=200) as user:
            user.until("Samples: +[1-9](.|\n)*started afresh")
            user.leave()


def test_a_signal_ends_the_browser_after_its_target_has_gone(sear, busy):
    command = sear.words("top", *USER_CLOCK, "-p", busy.pid, "-d", 0.1)
    with terminal("sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *command) as user:
        user.until("early")
        busy.kill()
        user.until(r"\[ended\]")
        os.kill(int(Path("pid").read_text()), signal.SIGTERM)
        user.until("^status 0")


def test_text_on_a_terminal_leaves_with_q(sear, busy):
    with terminal(*sear.words("top", *USER_CLOCK, "--stdio", "-p", busy.pid)) as user:
        user.until(r"PerfTop(.|\n)*restless +\[\.\] early")
        user.leave()


def test_the_whole_machine_is_the_default_and_a_signal_ends_it(sear, busy):
    arguments = ("top", *USER_CLOCK, "-d", 0.2, "-F", 500, "--comms", "restless", "-s", "pid,sym")
    with running(
        sear, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as top:
        found = any(f"{busy.pid}:restless" in line for line in top.stdout)
        top.terminate()
        complaint = top.communicate()[1]
    if "perf_event_paranoid" in complaint and not found:
        pytest.skip("this user may not watch the whole machine")
    assert found and top.returncode == 0, complaint


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (("-d", "0"), 129, "number of seconds"),
        (("-b",), 129, "not implemented"),
        (("-K", "-U"), 1, "nothing to sample"),
        (("-p", "4999999"), 1, "4999999"),
    ],
)
def test_mistakes_are_named(sear, arguments, status, complaint):
    assert complaint in sear("top", *arguments, status=status).stderr
