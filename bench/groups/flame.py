"""A flame graph, against only the first of the three steps that it takes with perf."""

from collections.abc import Callable, Iterator
from pathlib import Path

from harness import recordings
from harness.model import Contest, Row, Setup


def rows(setup: Setup) -> Iterator[Row]:
    def row(recording: Callable[[Setup], Path]) -> Row:
        def prepare() -> Contest:
            path, picture = str(recording(setup)), str(setup.folder / "flame.svg")
            peers = [[perf, "script", "-i", path] for perf in setup.perfs]
            return Contest([setup.sear, "flame", "-i", path, "-o", picture], peers)

        return Row(f"{recording.__name__} flame", prepare, 20)

    yield row(recordings.fp)
    yield row(recordings.dwarf)
