"""annotate, source lines, and the start-up that loading libraries late buys."""

from collections.abc import Iterator

from harness import recordings
from harness.model import Contest, Row, Setup


def rows(setup: Setup) -> Iterator[Row]:
    def annotate() -> Contest:
        hot = ["--percent-limit", "0.1"]
        return setup.against_perf("annotate", "--stdio", *hot, "-i", recordings.flat(setup))

    def lines() -> Contest:
        return setup.against_perf(
            "report", "--stdio", "-s", "srcline", "-i", recordings.flat(setup)
        )

    def start() -> Contest:
        """Against the last perf alone, which should be one that is linked with LLVM."""
        return Contest([setup.sear, "--version"], [[setup.perfs[-1], "--version"]])

    yield Row("flat annotate", annotate, 5)
    yield Row("flat report -s srcline", lines, 5)
    yield Row("--version", start, 5)
