"""What stat and list add to the time of a command that does nothing."""

from collections.abc import Iterator

from harness.model import Row, Setup


def rows(setup: Setup) -> Iterator[Row]:
    def row(command: str) -> Row:
        return Row(command, lambda: setup.against_perf(*command.split()))

    yield row("stat -o /dev/null true")
    yield row("stat -o /dev/null -r 100 true")
    yield row("list sw")
