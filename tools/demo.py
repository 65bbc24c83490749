"""The work that `./dev demo` profiles: CPython compiles its own library for about two seconds."""

import itertools
import os
import time
from pathlib import Path

for source in itertools.cycle(sorted(Path(os.__file__).parent.glob("*.py"))):
    compile(source.read_bytes(), source, "exec")
    if time.process_time() > 2:
        break
