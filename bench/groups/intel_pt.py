"""A trace of 50 million branches, and one a tenth as long to show that memory stays level."""

from collections.abc import Iterator

from harness.model import Contest, Row, Setup
from harness.stepped import stepped


def rows(setup: Setup) -> Iterator[Row]:
    def row(name: str, repeats: int, *command: str) -> Row:
        def prepare() -> Contest:
            return setup.against_perf(*command, "-i", stepped(setup, "pt", f"--repeat={repeats}"))

        return Row(name, prepare, 5)

    for size, repeats in (("pt", 8000), ("pt/10", 800)):
        yield row(f"{size} script --itrace=b", repeats, "script", "--itrace=b")
        yield row(f"{size} report", repeats, "report", "--stdio")
