"""Steering in a Windows window, with real keys. A test model stands in, as for the whole run."""

import re
import subprocess
import sys

import pytest

from tests.support.runs import WITH_TEST_MODEL

if sys.platform != "win32":
    pytest.skip("this needs Windows, or Wine", allow_module_level=True)


def test_the_demo_catches_the_ball(tmp_path):
    command = [*WITH_TEST_MODEL, "demo", "--score", "5", "--no-overlay", "--out", tmp_path / "run"]
    with (tmp_path / "output").open("wb") as output:
        done = subprocess.run(command, stdout=output, stderr=output, timeout=300)
    said = (tmp_path / "output").read_text(encoding="utf-8")
    assert done.returncode == 0, said
    assert int(re.search(r"own tally: score (\d+)", said)[1]) >= 5
