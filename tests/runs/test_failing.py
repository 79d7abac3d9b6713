"""Whole runs that must not end as a success."""

import json

import pytest

from tests.support.runs import Run, wait_until

BACK = '[controls]\nback = "escape"'
QUIT = 'steps = ["click Quit"]\ndone_when = { window = "closed" }'


def test_a_dead_button_over_an_animated_background_climbs_the_ladder(tmp_path):
    task = 'steps = [{ intent = "click Treasure Map", timeout_s = 2 }]\ndone_when = { text = "Gold" }'
    run = Run(tmp_path, task, config=BACK)
    assert run.play() == 3
    assert run.rungs == [1, 2, 3, 5, 6]
    assert run.received("key_down") == []  # on a title screen, `back` may quit
    assert set(run.clicks) == {"Treasure Map"}
    assert (run.summary["outcome"], run.summary["failed_step"]) == ("failed", 1)
    assert "no effect" in run.summary["reason"]
    assert run.summary["reason"] in run.stdout


@pytest.mark.parametrize(("how", "status"), [("crash", 7), ("abort", -6)])
def test_a_crash_on_the_last_click_is_no_success(tmp_path, how, status):
    run = Run(tmp_path, QUIT, game=["--on-quit", how, "--still"])
    assert run.play() == 4
    assert (run.summary["outcome"], run.summary["game_exit"]) == ("game_lost", status)


def test_a_crash_is_seen_behind_a_launcher_that_has_exited(tmp_path):
    run = Run(tmp_path, QUIT, game=["--on-quit", "crash", "--still"])
    launcher = json.dumps(["sh", "-c", '"$@" &', "sh", *run.game_command])
    run.config.write_text(run.config.read_text().replace(json.dumps(run.game_command), launcher))
    assert run.play() == 4
    assert (run.clicks, run.summary["game_exit"]) == (["Quit"], 7)


def test_a_crash_is_seen_in_a_game_that_the_player_started(tmp_path, display):
    with Run(tmp_path, QUIT, game=["--on-quit", "crash", "--still"], launch=False).start_game() as run:
        assert run.start("--no-overlay").finish() == 4
    assert run.summary["game_exit"] == 7


def test_the_time_budget_ends_a_run_and_releases_its_key(tmp_path, display):
    with Run(tmp_path, 'steps = ["hold d for 60 s"]', game=["--still"]) as run:
        assert run.start("--no-overlay", "--max-seconds", 4).finish() == 3
        assert wait_until(lambda: run.received("key_up"))[0]["key"] == "d"
    assert "budget" in run.summary["reason"]
