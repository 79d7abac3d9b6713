"""A steering step in the real loop: how it ends, and how it goes with the rest of a config."""

import json
from functools import partial

import numpy as np
import pytest

from agentd.grounding.localizer import Localizer
from agentd.perception.images import write_image
from tests.steered.rig import FOLLOW, LIVE, NEAR, ball, gap, listed, steer, verdicts
from tests.support.fake.devices import CLIENT, Camera
from tests.support.fake.yard import ARROWS, GREEN, YELLOW, Sprite

BAR = 'sensors.bar = { colour = "#00ff00", region = [0, 0, 0.25, 0.02] }\n'
WON = {"won": LIVE | {"note": "Well played"}}


def bar(length):
    return {"pixels": {(0, 0, length, 7): (0, 255, 0)}}


def test_it_steers_for_its_time_and_records_the_things_at_the_end():
    run = steer(f"{FOLLOW} for 5 s")
    assert verdicts(run) == [("confirmed", "it steered for 5 s")]
    assert gap(run, 0) < NEAR
    assert not run.game.down_between(5.2, 99)
    marks = {mark["state"]: mark for mark in run.events("verdict")[0]["after"]["marks"]}
    assert list(marks) == ["player", FOLLOW]
    assert gap(run, marks["player"]["track"][0]) < 15 < gap(run, marks["player"]["track"][-1])


def test_a_goal_goes_on_until_its_words_show():
    run = steer(goal=FOLLOW, done_when="Well played", screens=WON, at={5.5: "won"})
    assert (run.outcome, run.rungs) == ("success", [])
    assert run.game.down_between(5, 5.5)
    assert not run.game.down_between(5.9, 99)


def test_a_budget_ends_a_goal_and_the_last_picture_is_recorded():
    run = steer(goal=FOLLOW, max_seconds=4)
    assert (run.outcome, run.reason[:26]) == ("failed", "The budget of 4 s ran out.")
    player, *_ = run.events("verdict")[0]["after"]["marks"]
    assert gap(run, player["track"][0]) < 15


def test_a_goal_ends_without_success_when_the_game_closes():
    run = steer(goal=FOLLOW, screens={"gone": {"ends": "closed"}}, at={1: "gone"})
    assert (run.outcome, verdicts(run)) == ("unverified", [("confirmed", "the game closed")])


@pytest.mark.parametrize(
    "expect", [{"text": "Well played"}, {"sensor": "bar", "above": 0.5}, {"sensor": "bar", "rises": True}]
)
def test_an_expect_ends_the_step(expect):
    step, won = {"intent": FOLLOW, "expect": expect}, {"won": WON["won"] | bar(100)}
    run = steer(step, config=BAR, start=bar(20), screens=won, at={1: "won"})
    (verdict,) = run.events("verdict")
    assert (verdict["verdict"], verdict["seconds"]) == ("confirmed", pytest.approx(1.1, abs=0.2))


def test_an_expect_that_stays_unknown_says_why():
    config = 'sensors.gem = { colour = "#ff00ff", position = "x" }'
    run = steer({"intent": f"{FOLLOW} for 4 s", "expect": {"sensor": "gem", "above": 0.5}}, config=config)
    assert (
        "the time ran out, and sensor 'gem' above 0.5 is unknown (its colour is out of sight)" in run.reason
    )
    assert (run.rungs, run.seconds) == ([1, 6], pytest.approx(6.3, abs=0.4))
    assert run.session.readings.reasons == {"gem": "its colour is out of sight"}


def test_held_keys_and_reflexes_go_on_beside_it():
    config = BAR + '[[reflexes]]\nwhen = { sensor = "bar", above = 0.5 }\nintent = "press h"\nmode = "once"'
    step = {"intent": f"{FOLLOW} for 4 s", "holding": ["shift"]}
    run = steer(step, config=config, screens={"hurt": LIVE | bar(100)}, at={1: "hurt"})
    assert (verdicts(run)[0][0], run.inputs.count("h")) == ("confirmed", 1)
    assert all("shift" in moment.keys for moment in run.game.moments if 0.3 < moment.time < 3.9)


def test_after_an_interrupt_it_steers_for_the_rest_of_its_time():
    tip = {"yard": "frozen", "title": "A tip", "buttons": {"OK": "live"}, "delay": 1}
    config = '[[interrupts]]\nwhen = { text = "A tip" }\nsteps = ["click OK"]'
    run = steer(f"{FOLLOW} for 6 s", config=config, screens={"tip": tip}, at={4: "tip"})
    first, _, last = run.events("verdict")
    assert (last["verdict"], run.rungs, run.inputs.count("OK")) == ("confirmed", [], 1)
    assert first["seconds"] + last["seconds"] == pytest.approx(6.2, abs=0.3)
    assert gap(run, 0) < NEAR


def test_stop_when_ends_it_and_reading_leaves_time_to_the_tick(monkeypatch):
    times, observe = [], Camera.observe
    monkeypatch.setattr(Camera, "observe", lambda me, *read: times.append(me.game.now) or observe(me, *read))
    task, yard = 'stop_when = { text = "Well played" }', {"reading_s": 0.2}
    run = steer(goal=FOLLOW, done_when="Never", task=task, screens=WON, at={3: "won"}, yard=yard)
    assert run.reason == "stop_when ended the run: text 'Well played' holds."
    assert 2 <= sum(0.5 < time < 3 for time in times) <= 4
    assert run.seconds < 4.5


@pytest.mark.parametrize("away", [lambda game: game.pause(3), lambda game: game.lose_focus(3)])
def test_a_pause_lifts_the_keys_and_stops_the_clock(away):
    run = steer("head left for 4.5 s", at={3.6: away}, sprites=[])
    assert verdicts(run) == [("confirmed", "it steered for 4.5 s")]
    assert "left" in run.game.down_between(3.5, 3.6) & run.game.down_between(6.8, 7)
    assert not run.game.down_between(3.7, 6.5)


@pytest.mark.parametrize(("gone_at", "verdict"), [(1.5, "confirmed"), (99, "refuted")])
def test_no_key_goes_out_while_never_confirm_holds(gone_at, verdict):
    offer = {"offer": {"yard": "frozen", "note": "Buy gems"}}
    config = 'safety.never_confirm = [{ text = "Buy gems" }]'
    run = steer(f"{FOLLOW} for 7 s", config=config, screens=offer, at={1: "offer", gone_at: "live"})
    assert not [time for time in run.game.times if 1.05 < time < gone_at]
    assert not run.game.down_between(1.3, gone_at)
    assert [found for found, _ in verdicts(run)] == [verdict]
    assert verdict == "confirmed" or "never_confirm allows only cancel or back" in run.reason


def test_a_dry_run_sends_nothing():
    run = steer(goal=FOLLOW, dry_run=True)
    assert (run.outcome, run.inputs) == ("dry_run", [])


def test_only_the_named_controls_are_pressed():
    keys = {"controls": {"a": ARROWS["left"], "d": ARROWS["right"]}}
    run = steer(
        "catch the ball", max_seconds=3, config='[controls]\nleft = "a"\nright = "d"\nback = "q"', start=keys
    )
    assert set(run.inputs) == {"a", "d"}


def test_shooting_needs_a_fire_key():
    run = steer("shoot the red thing", config='controls.left = "a"')
    assert (run.inputs, run.cause) == ([], "input")
    assert "no key to shoot with" in run.reason


def test_the_pointer_steers_inside_the_window_and_is_not_taken_for_a_hand():
    run = steer(f"{FOLLOW} for 5 s", config='input.steer = "mouse"', start={"controls": "pointer"})
    assert (verdicts(run)[0][0], run.inputs, run.events("paused")) == ("confirmed", [], [])
    assert all(CLIENT.contains(moment.pointer) for moment in run.game.moments[10:])
    assert gap(run, 0) < NEAR


@pytest.mark.parametrize("by_picture", [False, True])
def test_things_and_the_player_can_be_named(by_picture, tmp_path):
    gem, names = Sprite(GREEN, 380, 120), {"gem": '"the green thing"', "me": '"the blue thing"'}
    for name, sprite in ("gem", gem), ("me", Sprite((240, 70, 20), 0, 0, side=24)):
        picture = np.zeros((sprite.side, sprite.side, 3), np.uint8)
        Sprite(sprite.colour, sprite.side / 2, sprite.side / 2, side=sprite.side).draw(picture)
        write_image(path := tmp_path / f"{name}.png", picture)
        names[name] = f"{{ image = [{json.dumps(str(path))}] }}" if by_picture else names[name]
    config = "".join(f"things.{name} = {value}\n" for name, value in names.items())
    run = steer("walk to the gem", config=config, sprites=[gem, Sprite(YELLOW, 300, 300)])
    assert verdicts(run) == [("confirmed", "the player has arrived")]
    assert gap(run, 0) < NEAR


def test_it_walks_to_a_label_and_then_to_a_corner():
    run = steer("walk to the Inn", "walk to the bottom left corner", start={"note": "Inn"})
    assert verdicts(run) == [("confirmed", "the player has arrived")] * 2
    first = run.events("verdict")[0]["after"]["marks"][0]
    assert first["track"][0] == pytest.approx([240, 330], abs=20)
    assert gap(run, (48, 324)) < 35


def test_several_kinds_are_listed_in_words_that_work_when_pasted():
    def sprites():
        return [ball(), Sprite(GREEN, 400, 80, -1, 0.5)]

    reason = steer("follow the wisp for 5 s", sprites=sprites()).reason
    assert "several kinds of thing fit it" in reason
    assert sorted(listed(reason)) == ["the green thing", "the red thing"]
    run = steer(f"follow {min(listed(reason))} for 5 s", sprites=sprites())
    assert gap(run, 1) < NEAR


def test_the_image_text_model_tells_which_of_several_kinds_is_meant(monkeypatch):
    class KnowsGreen:
        def fitting(self, _words, pictures):
            return [index for index, picture in enumerate(pictures) if (picture == GREEN).all(2).any()]

    monkeypatch.setattr("tests.support.wiring.Localizer", partial(Localizer, sight=KnowsGreen()))
    run = steer("follow the wisp for 6 s", sprites=[ball(), Sprite(GREEN, 400, 80, -1, 0.5)])
    assert gap(run, 1) < NEAR
