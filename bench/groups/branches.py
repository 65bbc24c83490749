"""A million samples of 32 branches each."""

from collections.abc import Iterator

from harness.model import Contest, Row, Setup
from harness.stepped import stepped


def rows(setup: Setup) -> Iterator[Row]:
    def row(name: str, *command: str) -> Row:
        def prepare() -> Contest:
            recording = stepped(setup, "branches", "--repeat=2300")
            return setup.against_perf(*command, "-i", recording)

        return Row(f"lbr {name}", prepare, 10)

    yield row("script", "script", "-F", "pid,ip,brstack")
    yield row("report -b", "report", "--stdio", "-b")
