"""A whole recording on a Windows program."""

import subprocess
import sys
import time
from contextlib import closing

import pytest

from agentd.actuation.backends import open_backend
from agentd.config.catalog import load_config
from tests.support.runs import AGENTD, wait_until

if sys.platform != "win32":
    pytest.skip("this needs Windows, or Wine", allow_module_level=True)


def test_typed_text_and_the_stop_key_are_heard(tmp_path):
    (tmp_path / "note.txt").touch()
    (config := tmp_path / "note.toml").write_text('window.process = "notepad"\n')
    command = [*AGENTD, "record", "--game", str(config), "--task", "write", "--no-overlay"]
    notepad, output = subprocess.Popen(["notepad", "note.txt"], cwd=tmp_path), tmp_path / "output.txt"
    with output.open("wb") as file, closing(open_backend()) as backend:
        recorder = subprocess.Popen(command, stdout=file, stderr=file)
        try:
            wait_until(lambda: "Recording." in output.read_text() or recorder.poll() is not None)
            for key in (*"harbour", "f12"):
                time.sleep(0.2)
                for down in True, False:
                    backend.send(backend.key(key), down)
            assert recorder.wait(60) == 0, output.read_text()
        finally:
            for process in recorder, notepad:
                process.kill()
                process.wait()
    assert str(load_config(str(config)).tasks["write"].steps[-1]) == 'type "harbour"'
