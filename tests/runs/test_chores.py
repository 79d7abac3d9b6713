"""Rounds, pop-ups and stop_when, in whole runs."""

from tests.support.camp import BATTLE, CLOSE_POPUPS, LOW_HEALTH, camp, key_times


def test_rounds_outlast_a_pop_up_and_loading_screens_until_the_bar_drops(tmp_path):
    task = f"steps = [{{ repeat = 9, steps = {BATTLE} }}]\n{LOW_HEALTH}"
    game = "--swallow", 1, "--loads", 1, "--loading", 1, "--wound-in", 3, "--battle", 0.6
    run = camp(tmp_path, task, CLOSE_POPUPS, *game)
    assert run.play() == 3
    assert "stop_when" in run.summary["reason"]
    assert {"black", "words", "picture"} <= {screen["name"] for screen in run.received("screen")}
    assert run.received("health")
    assert len(run.received("fight")) == 3
    assert run.clicks[:3] == ["Fight", "Close", "Fight"]
    assert run.summary["rounds"] in (2, 3)  # the bar drops in the third
    assert not key_times(run, "escape")
