"""Rounds of steps on the fake screen: a battle that is fought again and again."""

import pytest

from agentd.agent.recovery.ladder import Rung
from tests.support.fake import play

CONFIG = """
controls.back = "escape"
sensors.score = { number = [0.3, 0.05, 0.7, 0.12] }
sensors.wins = { number = [0.3, 0.88, 0.7, 0.96] }
[[interrupts]]
when = { text = "Daily bonus" }
steps = ["click Close"]
"""
BATTLE = ["click Fight", {"intent": "wait for Victory", "timeout_s": 1.5}, "click Collect"]


class Camp:
    """The score rises twice a second in a battle. A win shows `lag` seconds after it was collected."""

    def __init__(self, battle=0.2, lag=0, swallowed=()):
        self.battle, self.lag, self.swallowed = battle, lag, set(swallowed)
        self.score = self.wins = self.fights = 0

    def play(self, **task):
        screens = {
            "start": self._with_counters({"Fight": self._fight, "Rest": ""}),
            "battle": self._with_counters({"Swords clash": ""}),
            "won": self._with_counters({"Victory": "", "Collect": self._collect}),
            "bonus": self._with_counters({"Daily bonus": "", "Close": "start"}),
        }
        return play(screens, config=CONFIG, **task)

    def _with_counters(self, buttons):
        return lambda: {"title": f"Score {self.score}", "note": f"Wins {self.wins}", "buttons": buttons}

    def _fight(self, game):
        if self.fights + 1 in self.swallowed:
            self.swallowed.remove(self.fights + 1)
            return "bonus"
        self.fights += 1
        for blow in range(1, int(self.battle * 2) + 1):
            game.later(blow / 2, lambda _: setattr(self, "score", self.score + 1))
        game.later(self.battle, lambda _: game.go("won"))
        return "battle"

    def _collect(self, game):
        game.later(self.lag, lambda _: setattr(self, "wins", self.wins + 1))
        return "start"


@pytest.mark.parametrize("swallowed", [(), (1,), (2, 3)])
def test_no_round_is_lost_or_doubled_when_a_pop_up_takes_a_click(swallowed):
    camp = Camp(swallowed=swallowed)
    rest = {"intent": "click Rest", "if": {"sensor": "wins", "above": 0}}
    run = camp.play(steps=[rest, {"repeat": 3, "steps": BATTLE}], done_when="Wins 3")
    assert run.outcome == "success"
    assert camp.fights == camp.wins == run.session.rounds == 3
    assert (run.inputs.count("Fight"), run.inputs.count("Close")) == (3 + len(swallowed), len(swallowed))
    assert not {"escape", "Rest"} & {*run.inputs}


def test_until_waits_for_a_late_counter_and_a_rising_score_keeps_the_ladder_away():
    steps = [{"until": {"sensor": "wins", "above": 0}, "timeout_s": 4, "steps": BATTLE}]
    run = Camp(battle=4.5, lag=1.5).play(steps=steps, progress="score", done_when="Wins 1")
    assert (run.outcome, run.inputs) == ("success", ["Fight", "Collect"])
    assert set(run.rungs) <= {Rung.WAIT}


def test_a_rising_score_outlasts_the_first_rung_too():
    run = Camp(battle=12).play(steps=BATTLE, progress="score", done_when="Wins 1")
    assert (run.outcome, run.inputs, run.rungs) == ("success", ["Fight", "Collect"], [])


def test_a_round_that_cannot_go_on_ends_the_run_and_is_not_played_again():
    steps = ["click Fight", "wait for Victory", {"intent": "click Plunder", "timeout_s": 0.5}]
    run = Camp().play(steps=[{"repeat": 2, "steps": steps}])
    assert [name for name in run.inputs if name != "escape" and "wheel" not in name] == ["Fight"]
    assert (run.outcome, run.failed_step, run.session.rounds) == ("failed", 4, 0)
    assert "in round 1" in run.reason


def test_rounds_that_bring_no_progress_end_the_run():
    steps = [{"until": {"sensor": "wins", "above": 5}, "timeout_s": 0.1, "steps": ["hold a for 0.1 s"]}]
    run = Camp().play(steps=steps, progress="wins", stall_s=0.1)
    assert (run.outcome, run.inputs, run.rungs) == ("failed", ["a"] * 3, [Rung.WAIT, Rung.STOP])
    assert "'wins' has not risen" in run.reason


def test_rounds_are_not_counted_after_the_game_has_closed():
    screens = {"start": {"title": "Lantern Isle", "buttons": {"Quit": "quit"}}, "quit": {"ends": "closed"}}
    steps = [{"repeat": 5, "steps": [{"intent": "click Quit", "if": {"text": "Quit"}}]}]
    run = play(screens, steps=steps, done_when={"window": "closed"})
    assert (run.outcome, run.session.rounds) == ("game_lost", 1)
