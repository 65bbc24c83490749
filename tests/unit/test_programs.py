"""Runs each cmocka program, so that one runner counts all the tests."""

import pytest

from support.paths import BUILD, program_names
from support.tools import Tool


@pytest.mark.parametrize("name", program_names("unit"))
def test_unit(name):
    result = Tool(BUILD / "tests" / "unit" / name)(status=None)
    assert result.returncode == 0, result.stdout + result.stderr
    if "[  SKIPPED ]" in result.stdout:
        pytest.skip("this build lacks a library that the test needs")
    assert "[       OK ]" in result.stdout
