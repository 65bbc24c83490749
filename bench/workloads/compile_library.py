"""Compiles CPython's own library, over and over, for the seconds of CPU time in argv[1]."""

import contextlib
import itertools
import sys
import sysconfig
import time
import warnings
from pathlib import Path


def main() -> None:
    warnings.simplefilter("ignore")
    library = Path(sysconfig.get_path("stdlib"))
    sources = sorted(path for path in library.rglob("*.py") if "site-packages" not in path.parts)
    for path in itertools.cycle(sources):
        if time.process_time() >= float(sys.argv[1]):
            return
        # CPython's tests include files that are wrong on purpose.
        with contextlib.suppress(SyntaxError, ValueError):
            compile(path.read_bytes(), path, "exec")


if __name__ == "__main__":
    main()
