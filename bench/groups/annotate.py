"""annotate, source lines, and the start-up that loading libraries late buys."""

from collections.abc import Callable, Iterator

from harness import recordings
from harness.model import Contest, Row, Setup


def rows(setup: Setup) -> Iterator[Row]:
    def on_flat(*words: str) -> Callable[[], Contest]:
        return lambda: setup.against_perf(*words, "--stdio", "-i", recordings.flat(setup))

    def start() -> Contest:
        """Against the last perf alone, which should be one that is linked with LLVM."""
        return Contest([setup.sear, "--version"], [[setup.perfs[-1], "--version"]])

    # Without a limit, perf 6.12 crashes on this recording.
    yield Row("flat annotate", on_flat("annotate", "--percent-limit", "0.1"), 5)
    yield Row("flat report -s srcline", on_flat("report", "-s", "srcline"), 5)
    yield Row("--version", start, 5)
