"""Written steps on the fake screen: what ends them, and what recovery must never do."""

import pytest

from agentd.agent.recovery.ladder import Rung
from tests.support.fake import play

BACK = 'controls.back = "escape"'
FAILING_CHECK = {"check": {"text": "Victory"}, "timeout_s": 0.5}
ISLE = {
    "start": {"title": "Lantern Isle", "buttons": {"Multiplayer": "", "Options": "options", "Quit": "quit"}},
    "options": {
        "title": "Ship Options",
        "buttons": {"Treasure Map": "", "Save": "", "Back": "start"},
        "keys": {"escape": "start"},
    },
    "quit": {"ends": "closed"},
}


def test_a_dead_button_climbs_the_whole_ladder_and_is_not_tried_for_ever():
    run = play(ISLE, config=BACK, steps=["click Options", "click Treasure Map"], done_when="Gold")
    assert run.rungs[:4] == [Rung.WAIT, Rung.GROUND_AGAIN, Rung.REVEAL, Rung.BACK_OUT]
    assert run.inputs[:5] == ["Options", "Treasure Map", "escape", "Options", "Treasure Map"]
    assert (run.outcome, run.failed_step, run.rungs[-1]) == ("failed", 2, Rung.STOP)
    assert "no effect" in run.reason


def test_a_strict_task_never_backs_out():
    run = play(ISLE, config=BACK, strict=True, steps=["click Options", "click Load Game"])
    assert (run.outcome, run.failed_step) == ("failed", 2)
    assert [name for name in run.inputs if not name.startswith("wheel")] == ["Options"]


def test_a_goal_that_never_holds_is_no_success(tmp_path):
    (settings := tmp_path / "settings.json").write_text("from before the run")
    run = play(ISLE, steps="click Options", done_when={"file": str(settings)})
    assert (run.outcome, run.failed_step) == ("failed", None)
    assert "settings.json" in run.reason


def test_steps_with_nothing_to_judge_them_by_are_unverified():
    assert play(ISLE, steps="click Options").outcome == "unverified"


def test_words_that_were_never_there_leave_the_run_unverified():
    run = play(ISLE, steps="click Options", done_when={"no_text": "Shipwreck"})
    assert run.outcome == "unverified"
    assert "held from the start and never changed" in run.reason


@pytest.mark.parametrize(("written_at", "failed_step"), [(0.01, 2), (1, None)], ids=["launch", "click"])
def test_a_line_that_the_game_logs_at_its_launch_meets_no_condition(tmp_path, written_at, failed_step):
    log = tmp_path / "game.log"
    screens = ISLE | {
        "start": {"title": "Loading...", "after": [0.3, "title"]},
        "title": ISLE["start"],
    }
    screens["start"]["shown"] = lambda game: game.later(written_at, lambda _: log.write_text("ready"))
    check = {"check": {"file": str(log), "contains": "ready"}, "timeout_s": 0.5}
    run = play(screens, steps=["click Options", check], strict=True, launched=True)
    assert log.exists()
    assert (run.inputs, run.failed_step) == (["Options"], failed_step)


def test_a_game_that_closes_before_the_last_step_is_lost():
    run = play(ISLE, steps=["click Quit", "click Options"], done_when={"window": "closed"})
    assert (run.outcome, run.failed_step) == ("game_lost", 2)


def test_never_click_holds_against_the_task_itself():
    run = play(ISLE, steps="click Multiplayer", forbidden=["multiplayer"])
    assert (run.outcome, run.inputs) == ("failed", [])
    assert "never_click" in run.reason


def test_a_switch_that_reacts_after_two_seconds_is_clicked_once(tmp_path):
    settings = tmp_path / "settings.json"

    def options(music, other):
        def save(_game):
            settings.write_text(f"Music: {music}")

        return {"title": "Ship Options", "buttons": {f"Music: {music}": other, "Save": save}, "delay": 2}

    screens = ISLE | {"options": options("On", "off"), "off": options("Off", "options")}
    steps = ["click Options", "click Music", "click Save"]
    run = play(screens, config=BACK, steps=steps, done_when={"file": str(settings), "contains": "Off"})
    assert (run.outcome, run.inputs) == ("success", ["Options", "Music: On", "Save"])


@pytest.mark.parametrize(
    "task", [{"steps": "click Music"}, {"goal": "turn off the music"}], ids=["steps", "goal"]
)
def test_a_checkbox_is_reached_though_its_label_takes_no_click(task):
    screens = {
        "start": {"title": "Options", "buttons": {"[x] Music": "off", "[ ] Subtitles": ""}},
        "off": {"title": "Options", "buttons": {"[ ] Music": "start", "[ ] Subtitles": ""}},
    }
    run = play(screens, done_when={"unchecked": "Music"}, **task)
    assert (run.outcome, run.shown) == ("success", ["start", "off"])


def chandlery(with_receipt):
    purchases = []

    def buy(_game):
        purchases.append(1)
        return "receipt" if with_receipt else ""

    def shop():
        buttons, note = {"Rope|Buy": buy, "Tar|Buy": buy}, f"Gold {100 - 10 * len(purchases)}"
        return {"title": "The shop", "note": note, "buttons": buttons, "keys": {"escape": "start"}}

    return {
        "start": {"title": "The deck", "buttons": {"Shop": "shop", "Cabin": "", "Cellar": ""}},
        "shop": shop,
        "receipt": {"title": "Your receipt", "buttons": {"Continue": "shop"}},
    }


def test_a_click_that_worked_is_not_tried_on_its_twin():
    steps = ["click Shop", {"intent": "click Buy", "expect": {"text": "Victory"}, "timeout_s": 1}]
    run = play(chandlery(with_receipt=False), steps=steps)
    assert (run.outcome, run.inputs) == ("failed", ["Shop", "Rope|Buy"])


def test_backing_out_does_not_repeat_a_purchase():
    steps = ["click Shop", "click Buy next to Rope", "click Continue", FAILING_CHECK]
    run = play(chandlery(with_receipt=True), config=BACK, steps=steps)
    assert run.outcome == "failed"
    assert Rung.BACK_OUT in run.rungs
    assert [name for name in run.inputs if name != "escape"] == ["Shop", "Rope|Buy", "Continue"]


def test_the_cache_serves_a_repeat_but_never_after_the_layout_changed():
    wares, note = ["Rope", "Tar"], [""]

    def market():
        buttons = {"Avalon": lambda _: note.append("Chosen Avalon")}
        buttons |= dict.fromkeys(wares, lambda _: note.append("Sold"))
        return {"note": note[-1] or "Welcome", "buttons": buttons, "keys": {"s": lambda _: wares.reverse()}}

    steps = [*["click Avalon", "click Rope"] * 2, "click Avalon", "press s", "click Rope"]
    run = play({"start": market}, steps=steps, done_when="Sold")
    assert (run.outcome, run.inputs) == ("success", [*["Avalon", "Rope"] * 2, "Avalon", "s", "Rope"])
    first, repeat, moved = (event for event in run.events("aimed") if event["label"] == "Rope")
    assert [first["cached"], repeat["cached"], moved["cached"]] == [False, True, False]
    assert moved["point"][1] > first["point"][1]
