"""Recordings of an LBR and of Intel PT, which the stepper makes from a real run."""

import subprocess
from pathlib import Path

from harness.model import Setup, Unavailable

SOURCE = Path(__file__).resolve().parents[2] / "tests/programs/stepped.c"


def stepped(setup: Setup, mode: str, *options: str) -> Path:
    path = setup.folder / f"stepped-{mode}{''.join(options)}.data"
    program = setup.folder / "stepped"
    stepper = Path(setup.sear).parent / "tests/tools/stepper"
    if path.exists():
        return path
    if not stepper.exists():
        raise Unavailable("the stepper is not built; run ./dev test")
    if not program.exists():
        subprocess.run(
            ["gcc", "-O1", "-g", "-static", "-pthread", SOURCE, "-o", program], check=True
        )
    if subprocess.run([stepper, mode, "-o", path, *options, program], env={"LANG": "C"}).returncode:
        raise Unavailable("the stepper cannot run here")
    return path
