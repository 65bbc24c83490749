"""report and script, on each kind of recording."""

from collections.abc import Callable, Iterator
from pathlib import Path

from harness import recordings
from harness.model import Contest, Row, Setup


def rows(setup: Setup) -> Iterator[Row]:
    def row(
        recording: Callable[[Setup], Path], command: str, speedup: float, memory: float | None
    ) -> Row:
        def prepare() -> Contest:
            stdio = ["--stdio"] if command.startswith("report") else []
            return setup.against_perf(*command.split(), *stdio, "-i", recording(setup))

        return Row(f"{recording.__name__} {command}", prepare, speedup, memory)

    yield row(recordings.flat, "report", 15, None)
    yield row(recordings.flat, "script", 12, None)
    yield row(recordings.fp, "script", 25, 0.25)
    yield row(recordings.fp, "report --no-children", 20, 0.25)
    yield row(recordings.fp, "report", 30, 0.25)
    yield row(recordings.dwarf, "script", 20, 0.25)
    yield row(recordings.dwarf, "report", 25, 0.25)
