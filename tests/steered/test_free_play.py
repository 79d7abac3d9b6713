import pytest

from agentd.agent.policy.playing import noted_steering
from tests.policy.test_policy import Stubborn, sentences
from tests.steered.rig import FOLLOW, NEAR, gap, steer


@pytest.fixture(autouse=True)
def _short_turns(monkeypatch):
    monkeypatch.setattr("agentd.agent.policy.playing._STEER_S", 4.0)


@pytest.mark.parametrize(
    ("notes", "intent"),
    [
        ("Press Play. Catch the ball!", "catch the ball for 4 s"),
        ("Head up.\nAvoid the cars.", "head up and avoid the cars for 4 s"),
        ("Avoid spending gems. Head to the shop.", "None"),
        ("Never shoot the red thing. Shoot no civilians.", "None"),
    ],
)
def test_what_the_notes_say_to_steer(notes, intent):
    assert str(noted_steering(notes)) == intent


def test_a_tiny_model_leaves_the_menu_and_steers_without_a_break_as_the_notes_say():
    menu = {"yard": None, "buttons": {"Play": "live", "Options": "", "Quit": ""}}
    run = steer(config=f'notes = "Press Play. {FOLLOW}."', start=menu, max_actions=3)
    _, first, second = run.events("verdict")
    assert [step["intent"] for step in run.events("step")] == ["click Play", *[f"{FOLLOW} for 4 s"] * 2]
    assert second["time"] - first["time"] < 4.2
    assert gap(run, 0) < NEAR


def test_a_tiny_model_does_not_steer_unasked():
    run = steer(config='notes = "Have fun."', max_actions=2)
    assert not run.session.tick.helm.world.things


def test_a_capable_model_can_steer_by_the_kinds_in_sight():
    model, grammars = Stubborn(f"{FOLLOW} for 4 s"), []
    model.answer = lambda question: grammars.append(question.grammar) or model.reply
    run = steer(config='notes = "Have fun."', policy_model=model, max_actions=1)
    assert {"avoid the red thing for 4 s", "walk to the blue thing for 4 s"} < set(sentences(grammars[0]))
    assert run.events("verdict")[0]["reason"] == "it steered for 4 s"
