"""inject and the raw dump."""

from collections.abc import Callable, Iterator
from pathlib import Path

from harness import recordings
from harness.model import Contest, Row, Setup


def rows(setup: Setup) -> Iterator[Row]:
    def row(recording: Callable[[Setup], Path], command: str) -> Row:
        def prepare() -> Contest:
            return setup.against_perf(*command.split(), "-i", recording(setup))

        return Row(f"{recording.__name__} {command}", prepare)

    yield row(recordings.flat, "inject")
    yield row(recordings.flat, "inject -b")
    yield row(recordings.dwarf, "inject -b")
    yield row(recordings.flat, "buildid-list -H")
    yield row(recordings.flat, "report -D")
