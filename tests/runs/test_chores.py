"""Rounds, pop-ups and stop_when, in whole runs."""

from tests.support.camp import BATTLE, CLOSE_POPUPS, LOW_HEALTH, camp, key_times


def test_no_round_is_lost_or_doubled_among_pop_ups(tmp_path):
    task = f"""steps = [
      {{ intent = "click Rest", if = {{ sensor = "health", below = 0.5 }} }},
      {{ repeat = 2, steps = {BATTLE} }},
    ]
    done_when = {{ text = "Wins 2" }}"""
    run = camp(tmp_path, task, CLOSE_POPUPS, "--popup-every", 8, "--delay", 0.3, "--swallow", 1)
    assert run.play() == 0
    assert len(run.received("fight")) == len(run.received("round")) == run.summary["rounds"] == 2
    assert run.clicks.count("Fight") >= 3
    assert "Rest" not in run.clicks
    assert not key_times(run, "escape")


def test_stop_when_ignores_loading_screens_and_ends_the_run_when_the_bar_drops(tmp_path):
    task = f"steps = [{{ repeat = 9, steps = {BATTLE} }}]\n{LOW_HEALTH}"
    run = camp(tmp_path, task, "", "--loads", 1, "--loading", 1, "--wound-in", 3, "--battle", 0.6)
    assert run.play() == 3
    assert "stop_when" in run.summary["reason"]
    assert {"black", "words", "picture"} <= {screen["name"] for screen in run.received("screen")}
    assert run.received("health")
    assert len(run.received("fight")) == 3
