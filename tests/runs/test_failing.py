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
