"""A message that shows for a moment as the proof of success."""

import pytest

from tests.support.fake import play

BUTTONS = {"Save": "saved", "Crew": "crew"}
SAVED = {"intent": "click Save", "expect": {"text": "Voyage recorded"}}


def game(then="start", **more):
    saved = {"buttons": BUTTONS, "note": "Voyage recorded", "after": [0.6, then]}
    crew = {
        "buttons": BUTTONS,
        "title": "Mates",
        "note": "All aboard",
        "pixels": {(0, 200, 480, 260): (9, 9, 9)},
    }
    return {"start": {"buttons": BUTTONS}, "saved": saved, "crew": crew} | more


@pytest.mark.parametrize("task", [{"steps": [SAVED]}, {"steps": ["click Save"]}, {"goal": "save"}])
def test_a_short_message_is_proof(task):
    run = play(game(), done_when="Voyage recorded", **task)
    assert (run.outcome, run.inputs) == ("success", ["Save"])


def test_a_message_that_gives_way_to_another_is_not():
    failed = {"buttons": BUTTONS, "note": "The disk is full", "after": [0.5, "start"]}
    assert play(game("failed", failed=failed), steps=[SAVED], done_when="Voyage recorded").outcome == "failed"


def test_a_message_about_an_earlier_input_is_not():
    steps = [SAVED, "wait 1 s", {"intent": "press x", "optional": True}]
    assert play(game(), steps=steps, done_when="Voyage recorded").outcome == "failed"


def test_a_screen_that_closes_again_is_not():
    opened = {"title": "Voyage recorded", "buttons": {"Load": "", "Back": ""}, "after": [0.4, "start"]}
    assert play(game(saved=opened), steps=[SAVED], done_when="Voyage recorded").outcome == "failed"


def test_words_beside_the_pointer_may_be_a_tooltip():
    tip = {"buttons": {"Save": "", "Voyage recorded": "", "Crew": ""}, "after": [0.6, "start"]}
    assert play(game(saved=tip), steps=[SAVED], done_when="Voyage recorded").outcome == "failed"


def test_the_rest_of_the_condition_must_still_hold():
    both = {"all": [{"text": "Voyage recorded"}, {"text": "Crew"}]}
    assert play(game(), steps=[SAVED], done_when=both).outcome == "success"
    assert (
        play(game(), steps=[SAVED], done_when={"all": [*both["all"], {"text": "Gold"}]}).outcome == "failed"
    )


@pytest.mark.parametrize("old", ["Low", "3"])
def test_a_value_that_changes_back_is_not(old):
    def rows(water):
        return {"Raise": "raised", "Fog|Thin": "", "Shadows|Low": "", f"Water|{water}": ""}

    screens = {"start": {"buttons": rows(old)}, "raised": {"buttons": rows("High"), "after": [0.3, "start"]}}
    assert play(screens, steps=["click Raise"], done_when="High").outcome == "failed"
