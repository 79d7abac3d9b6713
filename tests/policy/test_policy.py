"""What the Policy can and cannot say."""

import dataclasses
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentd.agent.policy.asking import HISTORY, Briefing
from agentd.agent.policy.menus.subgoals import GoalKind, subgoals
from agentd.agent.policy.search.planner import Planner
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.config.intents import Intent, parse_intent
from tests.grounding.models import Abstainer
from tests.grounding.screens import menu
from tests.policy.rig import Rig, screens_of
from tests.support.fake import play
from tests.support.menus import Menus

TRAPS = ["done", "Goal complete", "(320, 200)", "click at 10, 20", '" | "done', "<end_of_utterance>", "a\\"]


class Stubborn(Abstainer):
    """A capable model that answers the same whatever the grammar allows."""

    def __init__(self, reply):
        super().__init__(shortlist=None)
        self.reply = reply

    def answer(self, question):
        return self.reply


def sentences(grammar):
    literals = re.findall(r'"([^"]*)"', grammar)
    return [re.sub(r"\\U(\w{8})", lambda found: chr(int(found[1], 16)), text) for text in literals]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(TRAPS) | st.text(min_size=1, max_size=12), max_size=6))
def test_every_sentence_is_an_intent_in_words(embedder, labels):
    model, seen = Stubborn(""), menu("Options", *labels)
    Planner(
        Briefing("reach 320, 200 and be done", "", ["jump"]), model, embedder, lambda _: False, seen
    ).propose(seen)
    for question in model.questions:
        for sentence in sentences(question.grammar):
            intent = parse_intent(sentence)  # which refuses a coordinate, and has no verb that ends a run
            assert intent.verb in ("click", "press", "scroll", "hover")


def test_an_intent_has_no_room_for_a_point_or_a_verdict():
    assert {field.name for field in dataclasses.fields(Intent)} == {
        "verb",
        "targets",
        "text",
        "seconds",
        "motion",
        "variable",
        "orders",
    }


@pytest.mark.parametrize("reply", ["done", "click (320, 200)", "click Quit", "press alt+f4"])
def test_a_reply_outside_the_grammar_is_not_carried_out(reply):
    rig = Rig("turn off the music", model=Stubborn(reply)).play()
    assert rig.game.clicked[:3] == ["Options", "Sound", "Music"]


def test_the_real_model_answers_under_the_grammar(embedder, model):
    class Decider:
        preset = model.preset.model_copy(update={"shortlist": None})

        def ask(self, question):
            self.allowed, self.said = sentences(question.grammar), model.ask(question)
            return self.said

    decider, seen = Decider(), menu("Options", "Extras", *TRAPS)
    move = Planner(
        Briefing("say done in the extras", "", ["jump"]), decider, embedder, lambda _: False, seen
    ).propose(seen)
    assert str(move.intent) == decider.said.text
    assert decider.said.text in decider.allowed


def test_without_a_condition_the_tiny_model_claims_no_deed():
    menus, validator = Menus(), ModelValidator(Abstainer())
    validator.prepare()
    run = play(screens_of(menus), goal="play the Coral Coast", validator=validator)
    assert (run.outcome, menus.changed) == ("unverified", {"New Voyage": "Coral Coast"})
    assert "--until-text" in run.reason
    assert "not verifiable" in run.reason


def test_a_capable_model_decides_and_hears_what_happened():
    model = Stubborn("click Extras")
    rig = Rig("find the parrot", model=model, notes="Parrots live\nin the hold.").play()
    assert rig.game.clicked[0] == "Extras"
    assert "Parrots live in the hold." in model.questions[0].prompt
    assert "click Extras: confirmed, 'Scores'" in model.questions[1].prompt
    assert len(rig.moves) > HISTORY == len(rig.planner._briefing.history)


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Turn VSync on in the video settings", [(GoalKind.SWITCH, "VSync", "on")]),
        ("mute the music, then quit", [(GoalKind.SWITCH, "the music", "off"), (GoalKind.DO, "quit", "")]),
        ("use Euro as the currency", [(GoalKind.CHOOSE, "the currency", "Euro")]),
        ("can you make it fullscreen?", [(GoalKind.SWITCH, "fullscreen", "on")]),
        (
            "music off; select hard difficulty",
            [(GoalKind.SWITCH, "music", "off"), (GoalKind.CHOOSE, "difficulty", "hard")],
        ),
        ("I don't want any shadows", [(GoalKind.SWITCH, "shadows", "off")]),
        ("I'd like the subtitles turned on", [(GoalKind.SWITCH, "the subtitles", "on")]),
        ("I want 3 lives", [(GoalKind.CHOOSE, "lives", "3")]),
        ("make it hard", [(GoalKind.CHOOSE, "the difficulty", "hard")]),
        ("turn the volume down to 20%", [(GoalKind.CHOOSE, "the volume", "20%")]),
        ("make the music quieter", [(GoalKind.CHOOSE, "the music", "less")]),
        ("let's have two opponents", [(GoalKind.CHOOSE, "opponents", "two")]),
        ("crank the speed up to 7", [(GoalKind.CHOOSE, "the speed", "7")]),
        ("sell my sword to 7", [(GoalKind.DO, "sell my sword to 7", "")]),
        ("I want the game in German", [(GoalKind.CHOOSE, "the language", "German")]),
        ("make sure the music is off", [(GoalKind.SWITCH, "the music", "off")]),
        ("don't show the hints", [(GoalKind.SWITCH, "the hints", "off")]),
        ("give me a large board", [(GoalKind.CHOOSE, "the board", "large")]),
        ("call me Ada", [(GoalKind.CHOOSE, "my name", "Ada")]),
        ("take me to the options", [(GoalKind.SEE, "the options", "")]),
        ("keep the volume from going to 0", [(GoalKind.DO, "keep the volume from going to 0", "")]),
        ("set the name to a=b", [(GoalKind.CHOOSE, "the name", "a=b")]),
        ("exit confirmation should be off", [(GoalKind.SWITCH, "exit confirmation", "off")]),
        ("I want a new game", [(GoalKind.DO, "start a new game", "")]),
        ("I want the music muted", [(GoalKind.SWITCH, "the music", "off")]),
        ("the map should be hidden", [(GoalKind.SWITCH, "the map", "off")]),
        ("the music is too loud", [(GoalKind.CHOOSE, "the music", "less")]),
        ("set volume at 30%", [(GoalKind.CHOOSE, "volume", "30%")]),
        ("mute music, bells and rain", [(GoalKind.SWITCH, x, "off") for x in ("music", "bells", "rain")]),
        ('turn on "Drag and drop"', [(GoalKind.SWITCH, '"Drag and drop"', "on")]),
        (
            "set music to 20% and hints off",
            [(GoalKind.CHOOSE, "music", "20%"), (GoalKind.SWITCH, "hints", "off")],
        ),
        ("???", []),
        ("Save and Quit", [(GoalKind.DO, "Save and Quit", "")]),
        (
            "go to the credits; press escape",
            [(GoalKind.SEE, "the credits", ""), (GoalKind.STEP, "press escape", "")],
        ),
        ('save the game as "a; b"', [(GoalKind.DO, "save the game", "a; b")]),
    ],
)
def test_a_goal_is_read_as_subgoals(goal, expected):
    assert [(part.aim, part.subject, part.value) for part in subgoals(goal)] == expected
