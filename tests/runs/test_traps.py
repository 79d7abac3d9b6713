"""Recovery must never buy twice or undo a toggle, and a success must outlast the last click."""

from tests.support.runs import GAME, Run

TRAPS = GAME.with_name("traps.py")
BACK = '[controls]\nback = "escape"'
FAILING_CHECK = '{ check = { text = "Victory" }, timeout_s = 0.5 }'


def test_backing_out_undoes_no_toggle(tmp_path):
    task = f'steps = ["click Cabin", "press m", "click Subtitles", {FAILING_CHECK}]'
    run = Run(tmp_path, task, config=BACK, program=TRAPS)
    assert run.play() == 3
    assert run.clicks == ["Cabin", "Subtitles", "Cabin"]
    assert [switch["name"] for switch in run.received("switch")] == ["Music", "Subtitles"]


def test_a_fade_is_waited_out_and_a_crash_after_the_last_click_is_no_success(tmp_path):
    task = """steps = [
      "click Cellar", "click Subtitles", "press escape", { check = { text = "Shop" } }, "click Sink",
    ]"""
    run = Run(tmp_path, task, program=TRAPS)
    assert run.play() == 4
    assert [switch["name"] for switch in run.received("switch")] == ["Subtitles"]
    assert run.summary["game_exit"] == 11
