"""Where the program under test and the optional test data are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SEAR_BUILD", ROOT / "build")).resolve()
PROGRAMS = ROOT / "tests" / "programs"
SHARED = Path(os.environ.get("SEAR_TEST_DATA", ROOT.parent / "shared"))


def shared(relative):
    """A path in the data that is kept outside the checkout; skips the test where it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"{relative} is absent from the test data (set SEAR_TEST_DATA)")
    return path


def program_names(kind):
    """The programs that the build makes from tests/KIND: one per C file or folder of C files."""
    entries = (ROOT / "tests" / kind).iterdir()
    return sorted(e.stem for e in entries if e.suffix == ".c" or any(e.glob("**/*.c")))
