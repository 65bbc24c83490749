"""A program in a terminal of its own, to type at and to read."""

import contextlib
import re
import shlex
import tempfile
import time

from support.tools import SANITIZER_MARKS, Tool, require


class Terminal:
    def __init__(self, tmux):
        self.tmux = tmux

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options).stdout

    def until(self, wanted, absent=None):
        """Waits for the screen to match one pattern and not another, and returns the screen."""
        deadline = time.monotonic() + 30
        while True:
            screen = self.screen()
            assert not any(mark in screen for mark in SANITIZER_MARKS), screen
            if re.search(wanted, screen, re.M) and not (absent and re.search(absent, screen, re.M)):
                return screen
            assert time.monotonic() < deadline, f"no {wanted!r} without {absent!r} in\n{screen}"
            time.sleep(0.02)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def chosen(self, wanted):
        """Waits for the line under the cursor, which is the second in reverse video."""
        deadline = time.monotonic() + 30
        while True:
            marked = [line for line in self.screen("-e").splitlines()[1:-1] if "[7m" in line]
            if marked and re.search(wanted, marked[0]):
                return marked[0]
            assert time.monotonic() < deadline, f"the cursor is on {marked}"
            time.sleep(0.02)

    def leave(self, key="q"):
        self.press(key)
        return self.until("^status 0")


@contextlib.contextmanager
def terminal(*command, width=110, height=30):
    with tempfile.TemporaryDirectory() as folder:
        tmux = Tool(require("tmux"), "-u", "-S", f"{folder}/socket", "-f", "/dev/null")
        line = f"LC_ALL=C.UTF-8 TERM=screen {shlex.join(map(str, command))}; echo status $?; read _"
        tmux("new-session", "-d", "-x", width, "-y", height, "bash", "-c", line)
        try:
            yield Terminal(tmux)
        finally:
            tmux("kill-server", status=None)
