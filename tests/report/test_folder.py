"""--out replaces only a run of ours that has ended, and the run is private."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from agentd.bench.workplace import workplace
from agentd.errors import UsageError
from agentd.report import write_report
from agentd.run.records import RunRecord
from tests.report.pages import Recording

HOLDER = """
import pathlib, sys
from tests.report.pages import Recording
run = Recording(pathlib.Path(sys.argv[1]))
print(flush=True)
sys.stdin.read()
"""


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def record(folder):
    run = Recording(folder)
    run.log("attached")
    run.step(1, after=run.view())
    run.end(last_frame=np.zeros((9, 9, 3), np.uint8))
    write_report(folder)


@pytest.mark.parametrize("events", ["", '{"event": "login", "time": 1, "level": "info"}\n', "text"])
def test_anothers_events_do_not_make_a_folder_ours(tmp_path, events):
    for name, text in {"events.jsonl": events, "summary.json": '{"format": 1}', "last.png": "mine"}.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    with pytest.raises(UsageError, match="not from a run"):
        RunRecord(tmp_path, "game", 0)
    assert contents(tmp_path) == before


def test_an_ended_run_is_replaced_around_the_users_files(tmp_path):
    record(tmp_path)
    mine = {"notes.txt": b"a", "frames/00002.jpg": b"b"}
    for name, data in mine.items():
        (tmp_path / name).write_bytes(data)
    run = Recording(tmp_path)
    assert [run.view(shade)["image"] for shade in (1, 2)] == ["frames/00001.jpg", "frames/00003.jpg"]
    run.end()
    assert mine.items() <= contents(tmp_path).items()
    assert not (tmp_path / "last.png").exists()


@pytest.mark.parametrize("name", ["report.html", "game.log", "summary.json"])
def test_a_file_that_the_run_did_not_write_stays(tmp_path, name):
    record(tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match=name):
        RunRecord(tmp_path, "game", 0)
    if name == "report.html":
        with pytest.raises(UsageError, match="overwritten"):
            write_report(tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_a_run_of_format_1_is_replaced(tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path, dirs_exist_ok=True)
    Recording(tmp_path).end()
    assert set(contents(tmp_path)) == {"events.jsonl", "summary.json"}


def test_a_folder_has_one_run_until_that_is_killed(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(UsageError, match="Another run"):
            RunRecord(tmp_path, "game", 0)
        first.kill()
    Recording(tmp_path).end()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_the_run_is_private_and_a_folder_with_other_things_keeps_its_mode(tmp_path):
    tmp_path.chmod(0o750)
    (tmp_path / "empty").mkdir(0o755)
    for folder in (tmp_path / "new", tmp_path / "empty", tmp_path):
        record(folder)
    assert tmp_path.stat().st_mode & 0o777 == 0o750
    assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_benchmark_overwrites_only_what_it_made(tmp_path):
    with workplace(tmp_path, "tasks", ["results.json"]):
        (tmp_path / "results.json").touch()
    (tmp_path / "screens").mkdir()
    with workplace(tmp_path, "tasks", ["results.json"]):
        pass
    for benchmark, name in (("tasks", "screens"), ("speed", "results.json")):
        with pytest.raises(UsageError, match=name), workplace(tmp_path, benchmark, [name]):
            pass
