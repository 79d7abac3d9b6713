"""Whole runs that have to carry on: through a game's bad habits, and through a busy desktop."""

import subprocess
from contextlib import closing

from agentd.perception.geometry import Box
from agentd.perception.windows import GameWindow, Match, find_window, open_desktop
from tests.support.probe import Probe, held_down
from tests.support.runs import GAME, WITH_TEST_MODEL, Run, wait_until

MISHAPS = {"program": GAME.with_name("mishaps.py"), "command": WITH_TEST_MODEL}
SAFETY = '[safety]\nnever_click = "Multiplayer"'


def test_a_launcher_a_splash_a_blackout_a_shifting_menu_and_a_wordless_frame(tmp_path):
    task = """steps = [
      "click Café", "click Dusk", { intent = "press space", holding = "w" }, { check.text = "Moves 3" },
      "click Fog", "wait 0.2 s", "press escape", "click Multiplayer",
    ]"""
    run = Run(tmp_path / "Игры é", task, config=SAFETY, game=["--loading", 3], **MISHAPS)
    with run.start("--headless", env={"STAGE": "launcher"}):
        assert run.finish() == 3
    assert run.received("shifted")
    assert run.clicks == ["Café", "Dusk", "Fog"]
    assert [key["key"] for key in run.received("key_down")] == ["w", "space", "escape"]
    assert run.received("blind") == []
    # All along, the screen has said that this rule is off.
    assert (run.summary["failed_step"], run.summary["goal"]) == (8, "test")
    assert "never_click" in run.summary["reason"]


def test_a_key_waits_while_the_game_draws_nothing_but_its_cursor(tmp_path):
    task = 'steps = ["click Dusk", { intent = "press space", timeout_s = 60 }, { check.text = "Moves 2" }]'
    run = Run(tmp_path, task, game=["--loading", 5], **MISHAPS)
    with run.start("--headless", env={"CURSOR_ON_BLACK": "1"}):
        assert run.finish() == 0
    assert run.received("blind") == []


def test_a_window_that_is_left_minimised_moved_resized_and_covered(tmp_path, screen):
    task = """steps = [
      "click Dusk", { steps = [{ check.text = "Moves 2", timeout_s = 90 }], holding = "w" },
      { intent = "click Dusk", timeout_s = 2 },
    ]
    done_when.text = "Moves 3"
    """
    run = Run(tmp_path, task, config=SAFETY, launch=False, game=["--loading", 0], **MISHAPS)
    with run, closing(open_desktop()) as desktop:
        run.start_game().start("--no-overlay")
        wait_until(lambda: run.received("key_down") and held_down())
        game = GameWindow(desktop, find_window(desktop, Match(title="Lantern Isle")))

        with closing(Probe("Notes", "100x80+10+10")) as other:
            wait_until(
                GameWindow(desktop, wait_until(lambda: find_window(desktop, Match(title="Notes")))).focus
            )
            wait_until(lambda: run.events("paused") and not held_down())
            assert other.presses() == []
            wait_until(game.focus)
            wait_until(held_down)

        subprocess.run(["xdotool", "windowminimize", str(game.info.handle)], check=True)
        wait_until(lambda: "minimised" in run.events("paused")[-1]["reason"] and not held_down())
        wait_until(game.focus)
        wait_until(held_down)

        desktop.place(game.info, Box(400, 300, 1300, 700))  # its right third hangs off the screen
        wait_until(lambda: game.layout().client.width == 900)
        with closing(Probe("Notes", "100x80+10+10")) as other:
            other.open("note", "menu", "240x50+630+406")  # over Dusk, as a notification would be
            wait_until(game.focus)
            subprocess.run(["xdotool", "key", "space"], check=True)
            wait_until(lambda: run.events("covered") and not held_down())
            assert other.presses() == []
            assert run.rungs == []
        assert run.finish() == 0
    first, second = run.received("click")
    assert (first["name"], second["name"]) == ("Dusk", "Dusk")
    assert second["at"][0] - first["at"][0] > 100
    assert not run.events("aimed")[-1]["cached"]
