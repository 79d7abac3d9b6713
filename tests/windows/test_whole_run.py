"""A whole run on a Windows program. llama.cpp has no build under Wine, so a test model stands in."""

import json
import subprocess
import sys

import psutil
import pytest

from tests.support.runs import WITH_TEST_MODEL, json_lines

if sys.platform != "win32":
    pytest.skip("this needs Windows, or Wine", allow_module_level=True)

CONFIG = """
[window]
title = "note.txt"
size = [700, 450]

[launch]
command = ["notepad", "note.txt"]
cwd = "."

[tasks.write]
steps = [
  'type "Grüße from agentd"',
  "click the File menu",
  "press x",  # Wine lets no program move the pointer while another has a menu open
  "click Yes",
]
done_when.all = [{ window = "closed" }, { file = "note.txt", contains = "from agentd" }]
"""


def test_notepad_saves_a_note_and_exits(tmp_path):
    (tmp_path / "note.txt").write_bytes(b"\xef\xbb\xbf")
    (tmp_path / "notepad.toml").write_text(CONFIG, encoding="utf-8")
    flags = ["--game", tmp_path / "notepad.toml", "--out", tmp_path / "run", "--max-seconds", "90"]
    with (tmp_path / "output").open("wb") as output:  # a game left open would hold a pipe open
        done = subprocess.run([*WITH_TEST_MODEL, "run", *flags], stdout=output, stderr=output, timeout=200)
    print((tmp_path / "output").read_text(encoding="utf-8"))
    for event in json_lines(tmp_path / "run/events.jsonl"):
        if event["event"] == "fault":
            print(event["traceback"])
        if event["event"] == "launched" and done.returncode and psutil.pid_exists(event["pid"]):
            psutil.Process(event["pid"]).kill()
    assert done.returncode == 0
    assert json.loads((tmp_path / "run/summary.json").read_text())["game_exit"] == 0
    assert (tmp_path / "note.txt").read_text(encoding="utf-8-sig") == "Grüße from agentd"
