"""Rounds, pop-ups and stop_when, in whole runs."""

from tests.support.camp import BATTLE, CLOSE_POPUPS, LOW_HEALTH, camp, key_times
from tests.support.runs import Run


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


def test_until_waits_for_a_late_counter_and_a_rising_score_keeps_the_ladder_away(tmp_path):
    battle = '["click Fight", { intent = "wait for Victory", timeout_s = 1.5 }, "click Collect"]'
    task = f"""progress = "score"
    steps = [{{ until = {{ sensor = "wins", above = 0 }}, timeout_s = 4, steps = {battle} }}]
    done_when = {{ text = "Wins 1" }}"""
    run = camp(tmp_path, task, "", "--lag", 1.5, "--battle", 4.5)
    assert run.play() == 0
    assert run.clicks == ["Fight", "Collect"]
    assert set(run.rungs) <= {1}


def test_stop_when_ignores_loading_screens_and_ends_the_run_when_the_bar_drops(tmp_path):
    task = f"steps = [{{ repeat = 9, steps = {BATTLE} }}]\n{LOW_HEALTH}"
    run = camp(tmp_path, task, "", "--loads", 1, "--loading", 1, "--wound-in", 3, "--battle", 0.6)
    assert run.play() == 3
    assert "stop_when" in run.summary["reason"]
    assert {"black", "words", "picture"} <= {screen["name"] for screen in run.received("screen")}
    assert run.received("health")
    assert len(run.received("fight")) == 3


def test_a_round_that_cannot_go_on_ends_the_run_and_is_not_played_again(tmp_path):
    steps = '["click Fight", "wait for Victory", { intent = "click Plunder", timeout_s = 0.5 }]'
    run = camp(tmp_path, f"steps = [{{ repeat = 2, steps = {steps} }}]")
    assert run.play() == 3
    assert run.clicks == ["Fight"]
    assert (run.summary["failed_step"], run.summary["rounds"]) == (4, 0)
    assert "in round 1" in run.summary["reason"]


def test_rounds_that_bring_no_progress_end_the_run(tmp_path):
    task = """progress = "wins"
    stall_s = 0.1
    steps = [{ until = { sensor = "wins", above = 5 }, timeout_s = 0.1, steps = ["hold a for 0.1 s"] }]"""
    run = camp(tmp_path, task)
    assert run.play() == 3
    assert "'wins' has not risen" in run.summary["reason"]
    assert (len(key_times(run, "a")), run.rungs) == (3, [1, 6])


def test_rounds_are_not_counted_after_the_game_has_closed(tmp_path):
    task = """steps = [{ repeat = 5, steps = [{ intent = "click Quit", if = { text = "Quit" } }] }]
    done_when = { window = "closed" }"""
    run = Run(tmp_path, task, game=["--still"])
    assert run.play() == 4
    assert run.summary["rounds"] == 1
