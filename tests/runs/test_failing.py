"""Whole runs that must not end as a success."""

from tests.support.runs import Run

BACK = '[controls]\nback = "escape"'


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


def test_a_signal_is_seen_in_a_game_that_the_player_started(tmp_path, display):
    task = 'steps = ["click Quit"]\ndone_when = { window = "closed" }'
    with Run(tmp_path, task, game=["--on-quit", "abort", "--still"], launch=False).start_game() as run:
        assert run.start("--no-overlay").finish() == 4
    assert (run.summary["outcome"], run.summary["game_exit"]) == ("game_lost", -6)
