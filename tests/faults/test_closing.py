"""A game that was started headless gets time to save as it closes, and a crash is told from a close."""

import sys
import time
from contextlib import closing

import pytest
from structlog.testing import capture_logs

from agentd.config.game import Window
from agentd.config.tasks import Launch
from agentd.errors import GameLostError
from agentd.game import lifecycle as game_module
from agentd.game.lifecycle import Game
from agentd.perception.windows import open_desktop
from tests.support.runs import GAME, Run, wait_until


def end(folder, habit, seconds, hurried=False):
    """Whether it saved, how long its end took, and the warnings."""
    command = [sys.executable, str(GAME.with_name("saver.py")), str(folder / "save"), habit, str(seconds)]
    with closing(open_desktop()) as desktop, capture_logs() as logs:
        game = Game(desktop, Window(title="Saver"), Launch(command=command))
        try:
            game.open(folder / "game.log")
            began = time.perf_counter()
            game.end(lambda: hurried)
            took = time.perf_counter() - began
            assert not game._family()
        finally:
            game.close(end_game=True)
    return (folder / "save").exists(), took, [e["event"] for e in logs if e["log_level"] == "warning"]


@pytest.mark.parametrize("habit", ["saves", "saves-unseen"])
def test_a_slow_save_is_waited_for(screen, tmp_path, monkeypatch, habit):
    monkeypatch.setattr(game_module, "_CARRY_ON_S", 0.3)
    saved, took, warnings = end(tmp_path, habit, 1)
    assert (saved, warnings) == (True, [])
    assert took < 4


def test_a_game_that_asks_back_costs_little_and_is_warned_of(screen, tmp_path, monkeypatch):
    monkeypatch.setattr(game_module, "_CARRY_ON_S", 0.3)
    _, took, (warning,) = end(tmp_path, "asks", 0)
    assert took < 4
    assert "may be lost" in warning


def test_a_stop_does_not_wait_for_a_game_that_hangs(screen, tmp_path, monkeypatch):
    monkeypatch.setattr(game_module, "_HURRIED_S", 0.3)
    saved, took, _ = end(tmp_path, "saves", 60, hurried=True)
    assert not saved
    assert took < 4


def test_a_crash_is_seen_behind_a_launcher_that_has_exited(screen, tmp_path):
    run = Run(tmp_path, "", game=["--on-quit", "crash", "--still"])
    launch = Launch(command=["sh", "-c", '"$@" &', "sh", *run.game_command])
    with run, closing(open_desktop()) as desktop:
        game = Game(desktop, Window(title="Lantern Isle"), launch)
        try:
            game.open(tmp_path / "game.log")
            assert wait_until(lambda: desktop.ask_to_close(game.window.info))
            with pytest.raises(GameLostError, match="crashed: exit status 7"):
                wait_until(lambda: game.follow(starting=False))
        finally:
            game.close(end_game=True)
    assert game.exit_status == 7


def test_a_close_that_could_be_a_crash_is_no_success(screen, tmp_path):
    """As on a kernel that does not show another's exit status."""
    blind = "from agentd.game.processes import Watched; Watched._read_status = lambda _: None"
    code = (
        f"import sys; sys.path[0] = {str(GAME.parents[2])!r}; {blind}; import tests.support.with_test_model"
    )
    task = 'steps = "click Quit"\ndone_when.window = "closed"'
    options = {"game": ["--still", "--on-quit", "crash"], "command": [sys.executable, "-c", code]}
    with Run(tmp_path, task, launch=False, **options) as run:
        assert run.start_game().start("--no-overlay").finish() == 3
    assert (run.summary["outcome"], "[launch]" in run.summary["reason"]) == ("unverified", True)
