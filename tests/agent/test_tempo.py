"""A game that has proved prompt is clicked through without the usual pauses, and nothing is paid for that."""

import subprocess
import sys
from itertools import pairwise

import pytest

from tests.support.fake import play
from tests.support.fake.screens import row_of

NAMES = ["Harbour", "Forest", "Castle", "Market", "Temple"]
WARM_UP = [f"click {name}" for name in NAMES]


def prompt_menus(then, **screens):
    """Five menus that answer at once, and lead to `then`."""
    names = ["start", *NAMES[1:]]
    return {
        here: {
            "title": f"Near the {name}",
            "buttons": dict([(name, onwards), (f"Old {name} Map", "")][:: (-1) ** NAMES.index(name)]),
        }
        for here, name, onwards in zip(names, NAMES, [*names[1:], then], strict=True)
    } | screens


def gaps(run):
    return [later - earlier for earlier, later in pairwise(run.game.times)]


def test_only_the_known_screens_of_a_prompt_game_are_hurried():
    run = play(prompt_menus("start"), steps=WARM_UP * 2)
    assert run.inputs == NAMES * 2
    assert [event["verdict"] for event in run.events("verdict")] == ["confirmed"] * 10
    assert min(gaps(run)[:4]) > 0.6 > max(gaps(run)[5:]) >= 0.2


def test_the_parts_of_a_step_add_up_and_every_reading_is_logged():
    run = play(prompt_menus("start"), steps=WARM_UP)
    for verdict in run.events("verdict"):
        assert sum(verdict["timings"].values()) == pytest.approx(verdict["seconds"], abs=0.002)
        assert verdict["timings"]["press"] == pytest.approx(0.1, abs=0.002)
    assert len(run.events("read")) == len(run.shown)


def test_a_slow_switch_after_prompt_menus_is_clicked_once():
    off, on = ({"buttons": {f"[{tick}] Music": other}, "delay": 2} for tick, other in (" n", "xf"))
    run = play(prompt_menus("f", f=off, n=on), steps=[*WARM_UP, "click the checkbox next to Music"])
    assert run.inputs == [*NAMES, "[ ] Music"]
    assert run.events("verdict")[-1]["seconds"] > 2


def test_a_game_whose_menus_shift_late_is_never_hurried():
    screens = {}
    for name, menu in prompt_menus("start").items():
        shifted = menu | {"buttons": {"Buy Gems": "", **menu["buttons"]}}
        screens |= {name: menu | {"after": [0.3, f"{name} shifted"]}, f"{name} shifted": shifted}
    assert play(screens, steps=WARM_UP * 2).inputs == NAMES * 2


def test_a_restless_screen_that_is_left_by_a_key_slows_only_the_next_steps():
    flash = {"title": "Well done", "note": "Counting the score", "after": [0.3, "won"]}
    won = {"title": "Victory", "buttons": {"Share": ""}, "keys": {"n": "start"}}
    steps = [*WARM_UP, "wait 1 s", "press n", *WARM_UP]
    run = play(prompt_menus("flash", flash=flash, won=won), steps=steps)
    assert run.inputs == [*NAMES, "n", *NAMES]
    assert gaps(run)[-4] > 0.6 > gaps(run)[-1]


def test_a_menu_that_shifts_only_now_and_then_gets_the_right_click():
    visits, camp = iter(["restless", "camp", "restless"]), {"buttons": {"Rest": "start"}}
    screens = {"camp": camp, "restless": camp | {"after": [0.5, "shifted"]}}
    screens["shifted"] = {"buttons": {"Buy Gems": "", "Rest": "start"}}
    run = play(prompt_menus(lambda _: next(visits), **screens), steps=[*WARM_UP, "click Rest"] * 3)
    assert run.inputs == [*NAMES, "Rest"] * 3


def test_the_pointer_leaves_a_label_that_comes_after_an_empty_screen():
    games = []

    def begin(game):
        games.append(game)
        game.pointer = row_of(0).centre

    def menu():
        is_hidden = games[0].pointer == row_of(0).centre and len(games[0].pictures) < 3
        return {"buttons": {"Opt" if is_hidden else "Options": "options", "Credits": ""}}

    splash = {"shown": begin, "pixels": {row_of(4): (90, 90, 90)}, "after": [1, "menu"]}
    run = play({"start": splash, "menu": menu, "options": {"title": "Sound"}}, steps=["click Options"])
    assert run.inputs == ["Options"]
    assert run.game.times[0] < 3


def after_prompt_menus(step, **screens):
    run = play(prompt_menus("camp", **screens), steps=[*WARM_UP, step], strict=True)
    return run.inputs[len(NAMES) :], run.events("verdict")[len(NAMES)]["verdict"]


def test_a_very_slow_button_is_clicked_once():
    camp = {"buttons": {"Buy Sword": "start"}, "delay": 8}
    assert after_prompt_menus("click Buy Sword", camp=camp)[0] == ["Buy Sword"]


@pytest.mark.parametrize("seconds", [0.25, 0.3, 0.45])
def test_the_first_menu_that_shifts_late_gets_the_right_click(seconds):
    camp = {"buttons": {"Rest": "start"}, "after": [seconds, "shifted"]}
    shifted = {"buttons": {"Buy Gems": "", "Rest": "start"}}
    assert after_prompt_menus("click Rest", camp=camp, shifted=shifted) == (["Rest"], "confirmed")


@pytest.mark.parametrize("buttons", [{"One moment": "", "Please stay": ""}, {"Travels": ""}])
def test_a_passing_look_confirms_no_click(buttons):
    camp, passing = {"buttons": {"Travel": "passing"}}, {"buttons": buttons, "after": [0.12, "camp"]}
    passing |= {"title": "Contacting"} if len(buttons) > 1 else {}
    assert after_prompt_menus("click Travel", camp=camp, passing=passing) == (["Travel"], "refuted")


def test_two_clicks_on_one_button_make_no_double_click():
    counts = {
        f"{count} coins": {"buttons": {"More": f"{count + 1} coins"}, "note": f"{count} coins"}
        for count in range(3)
    }
    more = [{"intent": "click More", "expect": {"text": f"{count} coins"}} for count in (1, 2)]
    run = play(prompt_menus("0 coins", **counts), steps=[*WARM_UP, *more])
    assert run.inputs[-2:] == ["More"] * 2
    assert gaps(run)[-1] >= 0.5


def test_a_start_imports_none_of_the_slow_libraries():
    code = "import sys, agentd.cli, agentd.agent.daemon; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"onnx", "httpx", "prometheus_client", "rapidocr"}.isdisjoint(modules.split())
