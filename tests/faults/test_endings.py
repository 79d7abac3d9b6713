"""However a run is cut short: no key stays down, the exit code says why, and the record can be read."""

import json
import subprocess
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from agentd.folders import cache_folder
from agentd.run import records
from agentd.run.records import RunRecord
from tests.support.fake import play
from tests.support.fake.screens import HEIGHT, WIDTH
from tests.support.probe import held_down, is_alive
from tests.support.runs import AGENTD, GAME, WITH_TEST_MODEL, Run, agentd, json_lines, wait_until

TOLL = GAME.with_name("toll.py")
HOLDING = 'steps = [{ steps = ["wait 0.2 s"], repeat = 1000, holding = "w" }]'
NO_STDOUT = ["sh", "-c", 'unset PYTHONUNBUFFERED; exec "$@" >/dev/full', "sh"]
NO_STREAMS = ["sh", "-c", 'exec "$@" <&- >&-', "sh"]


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


def test_the_game_is_killed_in_a_run_that_has_neither_stdin_nor_stdout(tmp_path, screen):
    """The player has started the game, and the task would take its close for a success."""
    task, command = f'{HOLDING}\ndone_when.window = "closed"', [*NO_STREAMS, *WITH_TEST_MODEL]
    with Run(tmp_path, task, program=TOLL, command=command, launch=False) as run:
        run.start_game().start("--no-overlay")
        wait_until(lambda: held_down() and run.events("verdict"))
        assert cut_short(run, lambda _: run.game.kill()) == 4
    assert not held_down()
    assert run.summary["outcome"] == run.events("run_ended")[0]["outcome"] == "game_lost"
    assert run.summary["game_exit"] == -9
    assert (run.out / "last.png").exists()


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 1 MB, which exists only in a process of ours."""
    (folder := tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=1m none "$0" && echo mounted && exec cat'
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", mount, folder], stdin=PIPE, stdout=PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system does not let a user mount a tmpfs")
        yield Path(f"/proc/{holder.pid}/root{folder}")


def test_the_disk_fills(tmp_path, screen, small_disk):
    def fill(_helpers=None):
        with pytest.raises(OSError, match="No space"), (small_disk / "film").open("ab") as file:
            file.write(bytes(2**21))

    with Run(tmp_path, HOLDING, program=TOLL, command=[*NO_STDOUT, *WITH_TEST_MODEL], launch=False) as run:
        run.out = small_disk / "run"
        run.start_game().start("--no-overlay")
        wait_until(held_down)
        assert cut_short(run, fill) == 1
    assert not held_down()
    assert "Free some space" in run.summary["reason"]
    fill()
    done = agentd("run", "--game", run.config, "--headless", "--out", small_disk / "next")
    assert (done.returncode, "The disk is full" in done.stderr) == (1, True)


def test_a_result_that_cannot_be_written_is_an_error():
    done = subprocess.run([*NO_STDOUT, *AGENTD, "--version"], capture_output=True, encoding="utf-8")
    assert (done.returncode, "The disk is full" in done.stderr) == (1, True)


def test_the_x_server_dies(tmp_path):
    with Run(tmp_path, HOLDING, program=TOLL).start("--headless") as run:
        wait_until(lambda: run.received("key_down"))
        assert cut_short(run, lambda helpers: next(p for p in helpers if p.name() == "Xvfb").kill()) == 4
    assert run.summary["outcome"] == "game_lost"


def test_the_picture_stays_black():
    screens = {
        "start": {"buttons": {"Dusk": "night"}},
        "night": {"pixels": {(0, 0, WIDTH, HEIGHT): (0, 0, 0)}},
    }
    run = play(screens, steps=["click Dusk", {"intent": "press space", "holding": "w"}])
    assert (run.outcome, run.inputs) == ("game_lost", ["Dusk"])
    assert "black" in run.reason and "fullscreen" in run.reason


@pytest.mark.usefixtures("model", "embedder")  # on a new machine, the run would otherwise download them
def test_the_time_budget_ends_a_run_whose_real_model_hangs(tmp_path, screen):
    def hang(helpers):
        next(helper for helper in helpers if "inference" in " ".join(helper.cmdline())).suspend()

    # Misspelt, since a label that is spelled out does not wait for the model.
    task = 'steps = [{ steps = ["wait 1 s", "click Confirn"], holding = "w" }]'
    with Run(tmp_path, task, launch=False, program=TOLL, command=AGENTD) as run:
        run.start_game().start("--no-overlay", "--model", "tiny", "--max-seconds", 4)
        wait_until(lambda: run.events("attached"))
        assert cut_short(run, hang) == 3
    assert not held_down()
    assert run.clicks == []
    assert "budget" in run.summary["reason"]
    assert [key["key"] for key in wait_until(lambda: run.received("key_up"))] == ["w"]


@pytest.mark.usefixtures("model", "embedder")
def test_a_run_succeeds_with_no_network_and_not_even_native_code_tries_one(tmp_path, monkeypatch):
    if subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("this system does not let a user leave the network")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setenv("AGENTD_CACHE", str(cache_folder()))
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    counted = '"$@"; code=$?; cat /proc/net/snmp >"$0"; exit $code'
    command = ["unshare", "-rn", "sh", "-c", counted, str(tmp_path / "counters"), *AGENTD]
    task = 'steps = "click Confirm"\ndone_when.text = "passed: 1"'
    assert Run(tmp_path, task, program=TOLL, command=command).play("--model", "tiny") == 0
    names, counts = (line.split() for line in (tmp_path / "counters").read_text().splitlines()[:2])
    assert counts[names.index("OutNoRoutes")] == "0"  # each try, a name's look-up too, would count here
    assert not list(tmp_path.rglob("*onnxruntime*"))  # where its telemetry keeps events for a later upload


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
