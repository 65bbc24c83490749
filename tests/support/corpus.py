"""Comparison with what perf 6.12 prints for real recordings, which are kept outside the tree."""

import sys
from pathlib import Path

from support.paths import BUILD, ROOT, shared
from support.tools import Tool


def check_view(view, *options):
    """Every recording matches in one view, but for those that tests/corpus-known*.tsv excuse."""
    lists = sorted((ROOT / "tests").glob("corpus-known*.tsv"))
    Path("known.tsv").write_text("\n".join(path.read_text() for path in lists))
    check = Tool(sys.executable, shared("corpus/check.py"), BUILD / "sear", "-v")
    result = check("--only", f":{view}$", "--known", "known.tsv", *options, status=None)
    assert result.returncode == 0, result.stdout + result.stderr
