"""However a run is cut short: no key stays down, the exit code says why, and the record can be read."""

import json
import sys

import psutil
import pytest

from agentd.agent import records
from agentd.agent.records import RunRecord
from tests.support.probe import held_down, is_alive
from tests.support.runs import AGENTD, GAME, WITH_TEST_MODEL, Run, json_lines, wait_until

TOLL = GAME.with_name("toll.py")
HOLDING = 'steps = [{ steps = ["wait 0.2 s"], repeat = 1000, holding = "w" }]'
# The command, with Python's own network calls logged and refused.
OFFLINE = """
import os, sys
def hook(event, arguments):
    outward = event in ("socket.connect", "socket.sendto") and arguments[0].family != 1  # AF_UNIX
    if outward or event == "socket.getaddrinfo":
        with open(os.environ["ATTEMPTS"], "a") as file:
            print(event, arguments, file=file)
        raise OSError("no network")
sys.addaudithook(hook)
"""


def cut_short(run, fault):
    """The exit code, once none of the daemon's processes is left."""
    helpers = psutil.Process(run.process.pid).children(recursive=True)
    assert helpers
    fault(helpers)
    code = run.finish(60)
    wait_until(lambda: not any(map(is_alive, helpers)), 20)
    assert (run.out / "events.jsonl").read_bytes().endswith(b"\n")
    assert json_lines(run.out / "events.jsonl")
    return code


def holding_run(tmp_path, **options):
    return Run(tmp_path, HOLDING, program=TOLL, command=WITH_TEST_MODEL, **options)


def test_the_game_is_killed(tmp_path, screen):
    with holding_run(tmp_path, launch=False) as run:
        run.start_game().start("--no-overlay")
        wait_until(held_down)
        assert cut_short(run, lambda _: run.game.kill()) == 4
    assert not held_down()
    assert run.summary["outcome"] == "game_lost"


def test_the_disk_fills(tmp_path, screen):
    def no_room(_helpers):
        room = (run.out / "events.jsonl").stat().st_size + 1000
        psutil.Process(run.process.pid).rlimit(psutil.RLIMIT_FSIZE, (room, room))

    with holding_run(tmp_path, launch=False) as run:
        run.start_game().start("--no-overlay")
        wait_until(held_down)
        assert cut_short(run, no_room) == 1
    assert not held_down()
    assert "Free some space" in run.summary["reason"]


def test_the_x_server_dies(tmp_path):
    with holding_run(tmp_path).start("--headless") as run:
        wait_until(lambda: run.received("key_down"))
        assert cut_short(run, lambda helpers: next(p for p in helpers if p.name() == "Xvfb").kill()) == 4
    assert run.summary["outcome"] == "game_lost"


def test_the_picture_stays_black(tmp_path):
    sooner = (
        "from agentd.agent import senses; senses._LOADING_LIMIT_S = 1; import tests.support.with_test_model"
    )
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(GAME.parents[2])!r}); {sooner}"]
    task = 'steps = ["click Dusk", "press space"]'
    run = Run(tmp_path, task, program=GAME.with_name("mishaps.py"), game=["--loading", 600], command=command)
    assert run.play() == 4
    assert "black" in run.summary["reason"] and "fullscreen" in run.summary["reason"]
    assert run.received("blind") == []


@pytest.mark.usefixtures("model", "embedder")  # downloaded
@pytest.mark.usefixtures("model", "embedder")  # on a new machine, the run would otherwise download them
def test_the_real_model_hangs_in_a_run_that_never_asks_for_a_network(tmp_path, screen, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(OFFLINE, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    task = 'steps = [{ steps = ["wait 1 s", "click Confirm"], holding = "w" }]'
    with Run(tmp_path, task, launch=False, program=TOLL, command=AGENTD) as run:
        run.start_game().start(
            "--no-overlay",
            "--model",
            "tiny",
            "--max-seconds",
            4,
            env={"ATTEMPTS": str(tmp_path / "attempts")},
        )
        wait_until(lambda: run.events("attached"))
        assert (
            cut_short(
                run,
                lambda helpers: next(p for p in helpers if "inference" in " ".join(p.cmdline())).suspend(),
            )
            == 3
        )
    assert not held_down()
    assert run.clicks == []
    assert not (tmp_path / "attempts").exists()


def test_events_and_the_games_output_stop_growing(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_EVENT_BYTES", 1000)
    monkeypatch.setattr(records, "MAX_GAME_LOG_BYTES", 10_000)
    record = RunRecord(tmp_path, "game", 0)
    with (tmp_path / "game.log").open("ab", buffering=0) as output:
        for number in range(5000):
            record.write_event({"event": "step", "step": number})
            output.write(b"line %d\n" % number)
            record.trim_game_log()
    record.finish({"outcome": "stopped"}, None)
    assert 1000 < (tmp_path / "events.jsonl").stat().st_size < 1100
    assert len(log := (tmp_path / "game.log").read_bytes()) <= 10_000
    assert log.endswith(b"line 4998\nline 4999\n")
    assert json.loads((tmp_path / "summary.json").read_bytes())["outcome"] == "stopped"
