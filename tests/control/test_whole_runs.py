"""A real `agentd run` holds something down in the test game, and the user takes over."""

import json
import os
import signal
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from agentd.control.client import ask
from agentd.perception.windows import OVERLAY_TITLE, open_desktop
from tests.support.probe import held_down, is_alive
from tests.support.runs import Run, agentd, wait_until

pytestmark = pytest.mark.usefixtures("screen")

HOLD = 'steps = ["hold ctrl+shift+right for 600 s"]'
PLAYERS_GAME = {"launch": False, "game": ["--still"]}


def xdotool(words):
    subprocess.run(["xdotool", *words.split()], check=True)


def holding():
    return len(held_down()) == 3


def paused_because():
    now = ask("status")
    return now["detail"] if now["state"] == "paused" else None


def end(run, trigger):
    """The exit code, once nothing is down and none of the daemon's processes is left."""
    helpers = psutil.Process(run.process.pid).children(recursive=True)
    assert helpers
    trigger()
    code = run.finish(30)
    wait_until(lambda: not held_down() and not any(map(is_alive, helpers)), 20)
    assert run.game.poll() is None
    return code


def test_the_keys_and_the_mouse_pause_and_the_stop_key_stops(tmp_path):
    with Run(tmp_path, HOLD, **PLAYERS_GAME) as run:
        xdotool("mousemove 700 400")
        run.start_game().start("--no-overlay")
        wait_until(holding)

        xdotool("keydown F8 sleep 1 keyup F8")  # long enough to repeat
        wait_until(lambda: not held_down())
        assert paused_because() == "paused by the user"
        assert (len(run.events("paused")), len(run.events("resumed"))) == (1, 0)
        xdotool("key F8")
        wait_until(holding)

        time.sleep(1.5)  # the mouse is ignored for a moment after a pause
        xdotool("mousemove 1200 650")
        wait_until(lambda: not held_down(), 10)
        assert paused_because() == "the mouse was moved"
        xdotool("key F8")
        wait_until(holding)

        assert end(run, lambda: xdotool("key F12")) == 130
    assert (run.summary["outcome"], run.summary["reason"]) == ("stopped", "Stopped by the F12 key.")


def test_a_waiting_run_is_driven_by_commands(tmp_path, screen):
    with Run(tmp_path, HOLD, **PLAYERS_GAME) as run:
        run.start("--wait", "--no-overlay")
        wait_until(lambda: run.events("waiting"))
        assert "waiting for a window with title 'Lantern Isle'" in agentd("status").stdout

        second = agentd("run", "--game", run.config, "--out", tmp_path / "second")
        assert second.returncode == 2
        assert f"pid {run.process.pid}" in second.stderr
        assert "agentd stop" in second.stderr

        run.start_game()
        wait_until(holding)
        another_shell = {**os.environ, "DISPLAY": f"{screen}.0", "HOME": "/", "XDG_RUNTIME_DIR": "/"}
        now = json.loads(agentd("status", "--json", env=another_shell).stdout)
        assert (now["state"], now["step"], now["pid"]) == ("running", 1, run.process.pid)

        assert agentd("pause").returncode == 0
        assert not held_down()
        assert agentd("resume").stdout == "Resumed.\n"
        wait_until(holding)

        def stop():
            assert agentd("stop").returncode == 0
            assert run.summary["outcome"] == "stopped"  # it returns only once the run has ended

        assert end(run, stop) == 130
    assert run.summary["outcome"] == "stopped"
    nobody_home = agentd("stop")
    assert (nobody_home.returncode, nobody_home.stdout) == (4, "")
    assert f"No agentd is running on display {screen}" in nobody_home.stderr


def test_sigkill_releases_the_keys_ends_the_overlay_and_leaves_the_display_free(tmp_path):
    with Run(tmp_path, HOLD, **PLAYERS_GAME) as run:
        run.start_game().start()
        wait_until(holding)
        with closing(open_desktop()) as desktop:
            wait_until(lambda: OVERLAY_TITLE in [window.title for window in desktop.windows()])
        assert end(run, run.process.kill) == -signal.SIGKILL
    assert agentd("status").returncode == 4

    with Run(tmp_path / "next", HOLD, **PLAYERS_GAME) as run:
        run.start("--wait", "--no-overlay")
        wait_until(lambda: run.events("waiting"))
        assert agentd("stop").returncode == 0
        assert run.finish() == 130


def test_a_signal_releases_keys_and_buttons(tmp_path):
    task = 'steps = [{ intent = "hold Treasure Map for 600 s", holding = ["shift", "right"] }]'
    with Run(tmp_path, task, **PLAYERS_GAME) as run:
        run.start_game().start("--no-overlay")
        wait_until(holding)
        assert end(run, lambda: run.process.send_signal(signal.SIGINT)) == 130
    assert run.clicks == ["Treasure Map"]
    assert (run.summary["outcome"], run.summary["reason"]) == ("stopped", "Stopped by SIGINT.")
