"""The intent `set A to B`, on the fake game."""

import pytest

from agentd.config.intents import parse_intent
from agentd.grounding.independent import Checker
from agentd.grounding.result import Grounding
from agentd.perception.observation import Kind
from agentd.perception.rows.wording import is_in_another_case
from tests.support.fake import play, screens

WIND = {
    "start": {"buttons": {"Wind: Calm": "b", "Rain: On": ""}},
    "b": {"buttons": {"Wind: Light gale": "c", "Rain: On": ""}},
    "c": {"buttons": {"Wind: Gale": "start", "Rain: On": ""}},
}
BOXES = {
    "start": {"buttons": {"[x] Music": "off", "[ ] Mute voices": "mute"}},
    "off": {"buttons": {"[ ] Music": "start", "[ ] Mute voices": ""}},
    "mute": {"buttons": {"[x] Music": "", "[x] Mute voices": "start"}},
}
LIST = {
    "start": {"buttons": {"Fog: On": "", "Tide|Ebb": "open"}},
    "open": {"buttons": {"Fog: On": "", "Tide|Ebb": "start", "|Flood": "flood", "|Neap": ""}},
    "flood": {"buttons": {"Fog: On": "", "Tide|Flood": "open"}},
}


@pytest.mark.parametrize(
    ("screens", "step", "shown"),
    [
        (WIND, "set Wind to gale", ["start", "b", "c"]),
        (WIND, "set the wind to Calm", ["start"]),
        (BOXES, "set Music to off", ["start", "off"]),
        (BOXES, "set Music to yes", ["start"]),
        (BOXES, "set voices to no", ["start", "mute"]),
        (LIST, "set Tide to Flood", ["start", "open", "flood"]),
    ],
)
def test_it_sends_no_more_than_the_value_needs(screens, step, shown):
    run = play(screens, steps=[step])
    assert run.shown == shown
    assert [event["verdict"] for event in run.events("verdict")] == ["confirmed"]


@pytest.mark.parametrize(
    ("screens", "step", "says"),
    [
        (WIND, "set Wind to hurricane", "It is back at 'Calm'"),
        (LIST, "set Tide to Spring", "It is back at 'Ebb'"),
        (BOXES, "set Music to loud", "is a switch"),
        (BOXES, "set soundtrack to off", "was not found"),
        (BOXES, "set Parrot to on", "was not found"),
    ],
)
def test_a_value_that_is_not_on_offer_fails_and_leaves_the_old_one(screens, step, says):
    run = play(screens, steps=[step])
    assert (run.outcome, run.shown[-1]) == ("failed", "start")
    assert says in run.reason


def test_never_click_covers_a_settings_control():
    run = play(BOXES, steps=["set Music to off"], forbidden=["Music"])
    assert (run.outcome, run.inputs) == ("failed", [])


@pytest.mark.parametrize(
    ("step", "outcome", "shown"),
    [
        ("set Wind to gale", "confirmed", ["start", "b", "c"]),
        ("set Wind to storm", "refuted", ["start", "b", "c", "start"]),
        ("set Wind to light gale", "refuted", ["start"]),
    ],
)
def test_it_neither_sets_a_forbidden_value_nor_stays_on_one(step, outcome, shown):
    run = play(WIND, steps=[step], forbidden=["Light gale"])
    assert (run.events("verdict")[-1]["verdict"], run.shown) == (outcome, shown)


@pytest.mark.parametrize(
    ("met", "says"), [("Delete", "is left at 'Delete'"), ("Online", "is back at 'Keep'")]
)
def test_a_forbidden_command_is_not_clicked_as_a_forbidden_value_is(met, says):
    game = {
        "start": {"buttons": {"Slot: Keep": "met", "Rain: On": ""}},
        "met": {"buttons": {f"Slot: {met}": "start", "Rain: On": ""}},
    }
    assert says in play(game, steps=["set Slot to Lock"], forbidden=[met]).reason


def test_a_value_may_rename_its_caption():
    game = {
        "start": {"buttons": {"Tongue|English": "b", "Rain: On": ""}},
        "b": {"buttons": {"Sprache|Deutsch": "start", "Regen: An": ""}},
    }
    assert play(game, steps=["set Tongue to Deutsch"]).events("verdict")[0]["verdict"] == "confirmed"


def test_a_high_risk_setting_may_share_its_label(monkeypatch):
    def check(self, description, proposed, fresh):
        best = self._ranker.rank(description, fresh).candidates[0].mark
        return Grounding(best.box.centre, best.box, best, literal=True), fresh

    monkeypatch.setattr(Checker, "_second_look", check)
    game = {name: {"buttons": {"Music": ""} | screen["buttons"]} for name, screen in BOXES.items()}
    run = play(game, steps=["set Music to off"], config='grounding.require_independent = ["click"]')
    assert run.inputs == ["[x] Music"]


@pytest.mark.parametrize(
    ("typed", "shown", "differs"),
    [
        ("Ada", "ada", True),
        ("Ada", "AdA", True),
        ("Ada", "ADA", False),
        ("ada", "Ada", False),
        ("Sox", "sox", False),
    ],
)
def test_only_a_plain_difference_in_case_counts(typed, shown, differs):
    assert is_in_another_case(typed, shown) == differs


@pytest.mark.parametrize(
    ("readings", "verdict"), [(["ada", "Ada"], "confirmed"), (["ada", "ada"], "refuted")]
)
def test_a_name_that_arrives_in_another_case_is_typed_once_more(monkeypatch, readings, verdict):
    def mark(text, y, x=None, kind=Kind.TEXT, drawn=screens._mark):
        return drawn(text, y, x, Kind.FIELD if x == 250 else kind)

    monkeypatch.setattr(screens, "_mark", mark)
    shown = ["Tom", *readings, "Tom"]
    game = {
        "start" if n == 0 else str(n): {
            "buttons": {f"Captain|{name}": "", "Rain: On": ""},
            "keys": {key: str(n + 1)},
        }
        for n, (name, key) in enumerate(zip(shown, "ddm?", strict=True))
    }
    run = play(game, steps=["set Captain to Ada"])
    assert (run.events("verdict")[-1]["verdict"], run.shown[:3]) == (verdict, ["start", "1", "2"])


@pytest.mark.parametrize(
    ("words", "name", "value"),
    [
        ("set Time to live to 5", "Time to live", "5"),
        ('set Order to "Back to front"', "Order", "Back to front"),
    ],
)
def test_a_name_or_a_value_may_have_the_word_to(words, name, value):
    intent = parse_intent(words)
    assert (intent.targets, intent.text, str(intent)) == ((name,), value, words)


@pytest.mark.parametrize("command", ["Delete", "Buy 5"])
def test_a_command_beside_the_label_is_no_value_to_turn(command):
    run = play({"start": {"buttons": {f"Profile|{command}": ""}}}, steps=["set Profile to Bob"])
    assert (run.outcome, run.inputs) == ("failed", [])
    assert "may be a command" in run.reason


def test_the_answers_to_a_question_are_no_list():
    question = {"title": "Erase your progress?", "buttons": {"Yes": "", "No": ""}}
    game = {"start": {"buttons": {"Hardcore: No": "ask", "Rain: On": ""}}, "ask": question}
    run = play(game, steps=["set Hardcore to on"])
    assert (run.outcome, run.inputs) == ("failed", ["Hardcore: No"])


@pytest.mark.parametrize("agrees", [True, False])
def test_it_is_high_risk_where_clicks_are(monkeypatch, agrees):
    def check(self, description, proposed, fresh):
        return proposed if agrees else Grounding(), fresh

    monkeypatch.setattr(Checker, "_second_look", check)
    run = play(BOXES, steps=["set Music to off"], config='grounding.require_independent = ["click"]')
    assert run.inputs == ["[x] Music"] * agrees
    assert run.events("independent_check")


@pytest.mark.parametrize(("words", "types"), [("the same name", False), ("the name set to Ada", True)])
def test_a_word_that_describes_a_field_is_not_typed_into_it(monkeypatch, words, types):
    def mark(text, y, x=None, kind=Kind.TEXT, drawn=screens._mark):
        return drawn(text, y, x, Kind.FIELD if text == "Petrel" else kind)

    monkeypatch.setattr(screens, "_mark", mark)
    game = {"start": {"buttons": {"Name|Petrel": "", "Start": "sea"}}, "sea": {"title": "Ahoy"}}
    assert ("Name|Petrel" in play(game, goal=f"start a game with {words}", done_when="Ahoy").inputs) == types
