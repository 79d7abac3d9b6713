"""A closed stdout and a lack of memory end a command without a traceback."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from agentd.errors import explain_shortage
from tests.support.runs import AGENTD

# Leaves room for the picture's file, but not for its pixels.
LIMITED = """
import resource, psutil
import agentd.cli, agentd.cli.inspection
from agentd.__main__ import main
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 60_000_000,) * 2)
main()
"""


@pytest.fixture
def unread():
    """A pipe whose reader has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("closing", [">&-", "<&- >&-", ""])
def test_a_command_ends_plainly(closing, unread):
    command = ["sh", "-c", f'exec "$@" {closing}', "sh", *AGENTD, "--version"]
    done = subprocess.run(command, stdout=unread, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("closing", [">&- 2>&-", ""])
def test_the_quick_stop_keeps_its_exit_code(closing, unread):
    command = ["sh", "-c", f'DISPLAY=:31999 exec "$@" {closing}', "sh", *AGENTD, "stop"]
    assert subprocess.run(command, stdout=unread, stderr=unread).returncode == 4


def test_a_large_image_without_the_memory_for_it(tmp_path):
    cv2.imwrite(str(tmp_path / "large.png"), np.zeros((5000, 7000, 3), np.uint8))
    done = subprocess.run(
        [sys.executable, "-c", LIMITED, "look", tmp_path / "large.png"], capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "not enough memory" in done.stderr


def test_the_libraries_own_words_for_it_are_known():
    wrapped = RuntimeError("detection failed")
    wrapped.__cause__ = RuntimeError("[ONNXRuntimeError] : 1 : FAIL : Failed to allocate memory for buffer")
    assert all(map(explain_shortage, (MemoryError(), wrapped, RuntimeError("std::bad_alloc"))))
    assert explain_shortage(RuntimeError("no such node")) is None
