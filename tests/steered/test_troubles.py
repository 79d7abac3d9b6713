"""Each trouble ends in a rung, and then in a reason for a player."""

import pytest

from agentd.agent.step.steering import troubles
from agentd.agent.step.steering.menus import MenuWatch
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.scenes import classify
from tests.steered.rig import FOLLOW, LIVE, ball, steer, verdicts
from tests.support.fake.screens import draw

ENTRIES = dict.fromkeys(("Resume", "Options", "Quit"), "")
SCORES = [("Score", 400, 40), ("120", 400, 55), ("Lives", 400, 75), ("3", 400, 90), ("Level 2", 400, 110)]


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    for name, seconds in {"_NO_PLAYER_S": 3, "_DEAF_S": 1, "_LOST_S": 1}.items():
        monkeypatch.setattr(troubles, name, seconds)


def test_nothing_answers_the_controls():
    run = steer(goal=FOLLOW, start={"yard": "frozen"})
    assert (run.rungs, run.cause) == ([1, 6], "input")
    assert "nothing on the screen moved with left, right, up, down or the pointer. Start" in run.reason


def test_the_player_no_longer_answers():
    over = {"over": {"yard": "frozen", "title": "Game over"}}
    run = steer(goal="head left", screens=over, at={3.6: "over"}, sprites=[])
    assert run.rungs == [1, 6]
    assert 'the player no longer answers the controls (the screen says "Game over")' in run.reason


def test_the_target_is_lost_and_a_short_second_try_does_not_hide_that():
    run = steer(f"{FOLLOW} for 5.5 s", at={3.8: lambda game: game.sprites.clear()})
    assert (run.outcome, run.rungs) == ("failed", [1, 6])
    assert "'the red thing' has been out of sight" in run.reason


def test_a_second_try_gets_no_credit_for_the_time_without_a_target(monkeypatch):
    monkeypatch.setattr(troubles, "_LOST_S", 9)
    run = steer(f"{FOLLOW} for 5 s", sprites=[], at={5.5: lambda game: game.sprites.append(ball())})
    first, second = run.events("verdict")
    assert (first["verdict"], second["reason"]) == ("refuted", "it steered for 5 s")
    assert second["seconds"] >= 4.9


def test_the_player_is_stuck_at_a_wall(monkeypatch):
    monkeypatch.setattr(troubles, "_STUCK_S", 1)
    run = steer("walk to the left side", sprites=[], yard={"room": Box(170, 180, 310, 280)})
    assert run.rungs == [1, 6]
    assert "stuck at a wall on its way left" in run.reason


def test_no_key_goes_to_a_menu_that_is_open_at_the_start():
    run = steer("shoot the red thing", start={"yard": None, "buttons": ENTRIES})
    assert (run.inputs, run.rungs) == ([], [1, 6])
    assert 'a menu is open ("Resume", "Options", "Quit")' in run.reason


@pytest.mark.parametrize(
    ("goal", "behind"), [("shoot the red thing", "live"), ("catch the green thing", "frozen")]
)
def test_fire_never_goes_to_a_menu_that_opens_midway(goal, behind, monkeypatch):
    monkeypatch.setattr(troubles, "_LOST_S", 9)
    menu = {"menu": {"yard": behind, "buttons": ENTRIES}}
    run = steer(goal=goal, screens=menu, at={5: "menu"}, max_seconds=9)
    fired = [time for key, time in zip(run.inputs, run.game.times, strict=True) if key == "space"]
    assert fired
    assert max(fired) < 5.04
    assert "a menu is open" in run.reason


def test_it_goes_on_if_the_menu_closes_again():
    menu = {"menu": {"yard": "frozen", "buttons": ENTRIES, "after": [2, "back"]}, "back": LIVE}
    run = steer("shoot the red thing for 6 s", screens=menu, at={4: "menu"})
    assert ([verdict for verdict, _ in verdicts(run)], run.rungs) == (["refuted", "confirmed"], [1])


def screen(*labels, kind=Kind.TEXT):
    frame = draw({}).seen.frame
    marks = tuple(
        Mark(number, Box(x, y, x + 6 * len(text), y + 10), text, kind)
        for number, (text, x, y) in enumerate(labels)
    )
    return Observation(frame, marks, classify(frame, marks))


def column(*texts, x=220):
    return [(text, x, 140 + 25 * row) for row, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("labels", "is_menu", "holds_fire"),
    [
        ([], False, False),
        (column("GAME OVER", "Press Space to play"), False, False),
        (column("Resume", "Quit"), False, True),
        (column("Level 1", "Level 2", "Level 3"), True, True),
        (column("Slot 1", "Slot 2", "Slot 3", x=20), True, False),
        (column("New game", "Options", "Quit", x=20), True, False),
    ],
)
def test_a_panel_of_scores_is_no_menu_and_hides_none(labels, is_menu, holds_fire):
    menus, seen = MenuWatch(), screen(*SCORES, *labels)
    assert (bool(menus.menu_on(seen)), menus.may_offer_a_choice(seen)) == (is_menu, holds_fire)


def test_framed_scores_and_buttons_at_the_rim_are_no_menu():
    menus, seen = MenuWatch(), screen(*SCORES, ("Pause", 10, 10), ("Help", 100, 10), kind=Kind.BUTTON)
    assert not (menus.menu_on(seen) or menus.may_offer_a_choice(seen))


def test_words_that_were_there_while_the_player_answered_are_no_choice():
    menus, seen = MenuWatch(), screen(*column("Inn", "Smithy"))
    menus.learn(seen, seen.frame)
    assert not menus.may_offer_a_choice(screen(*column("lnn", "Srnithy")))
