import asyncio
import random

import pytest

from agentd.agent.step.scoring import ArbiterFeedback
from agentd.agent.step.stepper import StepResult
from agentd.config.intents import Intent, Verb
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.localizer import Localizer
from agentd.run.outcome import Cause, Finding, Verdict
from tests.grounding.models import MAGENTA, Abstainer, Spotter
from tests.grounding.screens import menu

SEEDS = 100


def test_it_starts_from_the_preference():
    arbiter = Arbiter({"refine": None, "grid": 0.3, "direct": 0.0, "marks": 0.8})
    assert arbiter.order("menu") == ["marks", "grid", "refine"]


def test_the_only_path_stays_however_often_it_loses():
    arbiter = Arbiter()
    for _ in range(50):
        arbiter.debit("menu", "marks")
    arbiter.credit("hud", "marks")
    assert arbiter.order("menu") == ["marks"]
    assert arbiter.tallies() == {"menu": {"marks": (0, 50)}, "hud": {"marks": (1, 0)}}


@pytest.mark.parametrize(
    "preference", [{"marks": 0.8, "direct": 0.5}, {"marks": 0.8, "direct": 0.35, "grid": 0.2, "refine": 0.7}]
)
def test_it_settles_for_each_scene_and_follows_a_swap(preference):
    phases = [{"menu": "marks", "world": "direct"}, {"menu": "direct", "world": "marks"}]
    chose_well = {(phase, scene): [] for phase in (0, 1) for scene in ("menu", "world")}
    for seed in range(SEEDS):
        chance, arbiter = random.Random(seed), Arbiter(preference)
        for phase, better in enumerate(phases):
            for outcome in range(45):
                for scene, winner in better.items():
                    path = arbiter.order(scene)[0]
                    won = chance.random() < (0.85 if path == winner else 0.4)
                    (arbiter.credit if won else arbiter.debit)(scene, path)
                    if outcome >= 30:
                        chose_well[phase, scene].append(path == winner)
    for choices in chose_well.values():
        assert sum(choices[::15]) >= 0.88 * SEEDS  # straight after 30 outcomes
        assert sum(choices) >= 0.9 * len(choices)


def test_one_failure_does_not_bring_in_a_poor_path():
    arbiter = Arbiter({"marks": 0.8, "direct": 0.15})
    arbiter.debit("menu", "marks")
    assert arbiter.order("menu")[0] == "marks"


def test_cost_decides_between_equals_but_not_against_results():
    arbiter = Arbiter({"refine": 0.82, "marks": 0.8})
    arbiter.charge("refine", 6.0)
    assert arbiter.order("menu")[0] == "refine"
    arbiter.charge("marks", 0.2)
    assert arbiter.order("menu")[0] == "marks"
    for _ in range(3):
        arbiter.debit("menu", "marks")
    assert arbiter.order("menu")[0] == "refine"


class _Eyes:
    """The part of the Aimer that the Scorer uses."""

    def __init__(self, localizer):
        self.localizer = localizer

    async def sees(self, description, seen):
        return self.localizer.sees(description, seen)


@pytest.mark.parametrize("step_expects", [True, False])
def test_a_path_that_clicks_live_but_wrong_buttons_loses(embedder, step_expects):
    localizer = Localizer(Spotter(preference={"direct": 0.9, "marks": 0.5}), embedder)
    scorer, title = ArbiterFeedback(localizer.arbiter, _Eyes(localizer)), menu("Options", "Credits")
    title.marks[1].box.crop(title.frame.pixels)[:] = MAGENTA
    clicked = []
    for _ in range(12):
        found = localizer.locate("Options", title)
        clicked.append(found.mark.text)
        right = found.mark.text == "Options"
        finding = Finding(Verdict.CONFIRMED, "the screen changed", specific=right and step_expects)
        if step_expects and not right:
            finding = Finding(Verdict.REFUTED, "another screen opened", Cause.GROUNDING)
        asyncio.run(
            scorer.note(StepResult(Intent(Verb.CLICK, ("Options",)), finding, title, found, object()))
        )
        scorer.validated(right)
    assert clicked[0] == "Credits"
    assert set(clicked[3:]) == {"Options"}
    assert localizer.arbiter.tallies()["menu"]["direct"][0] == 0


def test_nothing_that_is_learned_outlasts_the_run(embedder, tmp_path, monkeypatch):
    for variable in ("AGENTD_CONFIG", "AGENTD_CACHE", "HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.chdir(tmp_path)
    model, seen = Abstainer(preference={"marks": 0.8, "grid": 0.5}), menu("Play")
    first = Localizer(model, embedder, cache=True)
    first.locate("Play", seen)
    for _ in range(9):
        first.arbiter.debit("menu", "marks")
    second = Localizer(model, embedder, cache=True)
    assert [run.arbiter.order("menu")[0] for run in (first, second)] == ["grid", "marks"]
    assert not second.locate("Play", seen).cached
    assert not any(tmp_path.iterdir())
