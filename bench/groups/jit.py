"""report on JIT code, against the two steps that perf needs and against a tenth of the code."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness.model import Contest, Row, Setup, Unavailable
from harness.recordings import WORKLOADS

BUSY = WORKLOADS.parents[1] / "tests" / "programs" / "busy.js"


def record_node(setup: Setup, name: str, *arguments: str) -> Path:
    """The dump, and the files that perf makes from it, stay in a folder of their own."""
    if not shutil.which("node"):
        raise Unavailable("install nodejs")
    (setup.folder / name).mkdir(exist_ok=True)
    workload = ["env", "-C", name, "node", "--perf-prof", *arguments]
    return setup.recording(name, ["-e", "cpu-clock", "-k", "mono"], workload)


def report(tool: str, recording: Path) -> list[str]:
    return [tool, "report", "--stdio", "-i", str(recording)]


def rows(setup: Setup) -> Iterator[Row]:
    def against_inject() -> Contest:
        recording = record_node(setup, "jit", str(BUSY), "2000")
        scratch = setup.folder / "jit"
        injected = scratch / "injected.data"

        def both_steps(perf: str) -> list[str]:
            inject = [perf, "inject", "--jit", "-i", str(recording), "-o", str(injected)]
            script = f"{shlex.join(inject)} && {shlex.join(report(perf, injected))}"
            return ["sh", "-c", f"export HOME={shlex.quote(str(scratch))}; {script}"]

        return Contest(report(setup.sear, recording), [both_steps(perf) for perf in setup.perfs])

    def against_a_tenth() -> Contest:
        workload = ["--always-sparkplug", str(WORKLOADS / "many_functions.js")]
        large, small = (record_node(setup, f"jit-{n}", *workload, str(n)) for n in (100000, 10000))
        return Contest(report(setup.sear, large), [report(setup.sear, small)])

    yield Row("jit report", against_inject, 10)
    yield Row("jit 100,000 against 10,000", against_a_tenth, 0.1)
