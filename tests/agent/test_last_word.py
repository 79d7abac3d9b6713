"""How a run ends where the Validator changes its mind, or the game closes meanwhile."""

from types import SimpleNamespace

from agentd.run.outcome import Verdict
from tests.support.fake import play


def judging_by(words):
    def assess(_goal, seen):
        verdict = Verdict.of(any(words in mark.text for mark in seen.marks))
        return SimpleNamespace(verdict=verdict, reason=f"the model says {verdict}", confidence=0.9)

    return SimpleNamespace(earned=True, assess=assess)


def test_a_condition_that_held_only_before_apply_is_no_success():
    off = {"title": "Options", "buttons": {"Fog: Off": "start", "Apply": "applied"}}
    screens = {
        "start": {"title": "Options", "buttons": {"Fog: On": "off", "Apply": ""}},
        "off": off,
        "applied": off | {"note": "Restart required"},
    }
    condition = {"all": [{"text": "Fog: Off"}, {"no_text": "Restart required"}]}
    run = play(screens, goal="turn off the fog", done_when=condition)
    assert "applied" in run.shown
    assert run.outcome == "failed"


def test_a_goal_that_a_model_sees_reached_already_needs_no_input():
    screens = {"start": {"note": "Day 3 at sea", "buttons": {"Map": "", "New Voyage": ""}}}
    run = play(screens, goal="go sailing", validator=judging_by("at sea"))
    assert (run.outcome, run.inputs) == ("success", [])


def test_a_quit_counts_although_the_game_closes_under_another_window():
    def cover_soon(game):
        game.later(1, lambda game: game.cover(20))

    screens = {
        "start": {"title": "Harbour", "buttons": {"Options": "", "Quit": "bye"}},
        "bye": {"title": "Farewell sailor", "note": "Thanks", "after": [3.5, "gone"], "shown": cover_soon},
        "gone": {"ends": "closed"},
    }
    assert play(screens, goal="quit the game", done_when={"window": "closed"}).outcome == "success"


def test_a_check_after_a_second_target_has_its_own_time_and_keys():
    clicked, held = [], []

    def start():
        buttons = {
            "Start": clicked.append,
            "Play": "docks",
            "Credits": "",
            "Extras": "",
            "Maps": "",
            "Help": "",
        }
        return {
            "title": "Harbour",
            "buttons": buttons,
            "pixels": {(150, 60, 330, 120): (0, 0, 200 * len(clicked))},
        }

    screens = {
        "start": start,
        "docks": {"title": "Docks", "note": "Ropes and sails", "after": [4, "sea"]},
        "sea": {"title": "Ahoy", "note": "Fair winds", "shown": lambda game: held.append({*game.down})},
    }
    steps = [{"intent": "click begin", "holding": "shift"}, {"check": {"text": "Ahoy"}, "timeout_s": 20}]
    run = play(screens, steps=steps)
    assert (run.outcome, run.rungs, held) == ("success", [1, 2], [set()])
