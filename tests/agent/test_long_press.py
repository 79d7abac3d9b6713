"""`hold A for 2 s` on a target, and steps that are optional."""

import pytest

from agentd.config.game import GameConfig
from tests.support.fake import play

YARD = {"start": {"buttons": {"Scrap": "done", "Delete": "done", "Rest": ""}}, "done": {"title": "Timber"}}


def config_of(step, **tables):
    return GameConfig.model_validate({"window": {"title": "x"}, "tasks": {"it": {"steps": [step]}}, **tables})


@pytest.mark.parametrize(("name", "label"), [("Scrap", "Scrap"), ('"Delete"', "Delete")])
def test_the_button_stays_down_for_the_time(name, label):
    down = []

    def watch(game):
        down.append("left" in game.down)
        game.later(0.1, watch)

    screens = YARD | {"start": YARD["start"] | {"shown": watch}}
    run = play(screens, steps=[{"steps": [f"hold {name} for 2 s"]}], done_when="Timber")
    assert (run.outcome, run.inputs) == ("success", [label])
    assert 19 <= sum(down) <= 22


@pytest.mark.parametrize("name", ["Delete", "Scrap"])
def test_a_key_or_a_control_comes_before_a_label(name):
    run = play(YARD, steps=[f"hold {name} for 1 s"], config='controls.scrap = "delete"')
    assert run.inputs == ["delete"]


@pytest.mark.parametrize("rule", ["never_click", "never_confirm"])
def test_the_rules_of_a_click_hold(rule):
    run = play(YARD, steps=["hold Scrap for 2 s"], done_when="Timber", config=f'safety.{rule} = "Scrap"')
    assert (run.outcome, run.inputs) == ("failed", [])
    assert rule in run.reason


def test_the_button_comes_up_when_never_confirm_begins_to_hold():
    down = []

    def look_soon(game):
        down.append("left" in game.down)
        game.later(1, lambda _: down.append("left" in game.down))

    screens = {
        "start": YARD["start"] | {"after": [3, "offer"]},
        "offer": {"title": "Costs gems", "buttons": {"Scrap": ""}, "shown": look_soon},
    }
    play(screens, steps=["hold Scrap for 9 s", "wait 2 s"], config='safety.never_confirm = "gems"')
    assert down == [True, False]


def test_it_is_high_risk_where_clicks_are():
    config = config_of("hold Scrap for 2 s", grounding={"require_independent": ["click"]})
    assert config.grounding.is_high_risk(step := config.tasks["it"].steps[0])
    assert str(step) == "hold Scrap for 2 s"


def test_a_misspelt_key_is_pointed_out():
    assert "Did you mean 'right'?" in next(config_of("hold rigth for 2 s").doubts())
    with pytest.raises(ValueError, match="is no key"):
        config_of("hold ctrl+rigth for 2 s")
    with pytest.raises(ValueError, match="not where"):
        config_of("hold (3, 4) for 2 s")


@pytest.mark.parametrize(
    ("step", "inputs"),
    [
        ({"intent": "click Dismiss"}, []),
        ({"intent": "wait for Dismiss"}, []),
        ({"intent": "click Rest"}, ["Rest"]),
        ({"intent": "click Rest", "expect": {"text": "Asleep"}}, ["Rest"]),
    ],
)
def test_an_optional_step_that_comes_to_nothing_is_passed_over(step, inputs):
    run = play(YARD, steps=[step | {"optional": True}, "click Scrap"], done_when="Timber")
    assert (run.outcome, run.inputs, run.rungs) == ("success", [*inputs, "Scrap"], [])


def test_an_optional_step_fails_by_a_rule_or_by_a_wrong_effect():
    step = {"intent": "click Scrap", "optional": True, "expect": {"text": "Asleep"}}
    assert play(YARD, steps=[step], done_when="Timber").outcome == "failed"
    assert play(YARD, steps=[step, "click Delete"], forbidden=["Scrap"]).inputs == []


def test_a_dry_run_passes_over_a_missing_optional_target():
    run = play(YARD, steps=[{"intent": "click Dismiss", "optional": True}, "click Scrap"], dry_run=True)
    assert "would be: click Scrap" in run.reason
