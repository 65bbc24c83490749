"""The Firefox form with names and lines, against samply's import, which leaves them out."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import recordings
from harness.model import Contest, Row, Setup, Unavailable


def rows(setup: Setup) -> Iterator[Row]:
    def row(recording: Callable[[Setup], Path]) -> Row:
        def prepare() -> Contest:
            samply = shutil.which("samply")
            if not samply:
                raise Unavailable("install samply; conda-forge has it")
            path, output = str(recording(setup)), str(setup.folder / "profile.json")
            return Contest(
                [setup.sear, "export", "--format", "firefox", "-o", output, "-i", path],
                [[samply, "import", "--save-only", "-o", output, path]],
            )

        return Row(f"{recording.__name__} export firefox", prepare, 2)

    yield from map(row, (recordings.flat, recordings.fp, recordings.dwarf))
