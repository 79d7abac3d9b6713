"""What a person does becomes steps in words."""

from functools import partial

import pytest

from agentd.actuation.keys import SCAN_CODES, parse_chord, show_chord
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Kind, Mark
from agentd.recording.hearing import InputDevice
from tests.recording.rig import Person
from tests.support.fake import play

TITLE = {"title": "Tidewatch", "buttons": {"Play": "", "Options": "options", "Quit": ""}}


def options(music="x"):
    return {"title": "Harbour Rules", "buttons": {f"[{music}] Music": "quiet", "Back": "start"}}


def login(name="", password="", caption="Password"):
    return {"title": "Sign on", "buttons": {f"Captain|{name or '_'}": "", f"{caption}|{password or '_'}": ""}}


@pytest.fixture
def person(embedder):
    return partial(Person, embedder)


def test_a_recorded_task_replays(person):
    user = person(TITLE)
    user.click("Options", options())
    user.click("[x] Music", options(" "))
    task = user.task()
    assert task == {
        "steps": [
            {"intent": "click Options", "expect": {"text": "Music"}},
            {"intent": "click the checkbox next to Music", "expect": {"unchecked": "Music"}},
        ],
        "done_when": {"unchecked": "Music"},
    }
    run = play({"start": TITLE, "options": options(), "quiet": options(" ")}, **task)
    assert (run.outcome, run.inputs) == ("success", ["Options", "[x] Music"])


def test_a_quick_user_is_read_on_the_frame_before_each_click(person):
    user = person(TITLE)
    user.click("Options", options(), rest=0.3)
    user.click(None, TITLE, rest=0.3)  # Back has come up under the pointer
    assert user.intents() == ["click Options", "click Back"]


def test_a_repeated_label_names_its_neighbour(person):
    user = person({"buttons": {"Shadow|Off": "", "Water|Off": "", "Clouds|Off": ""}})
    user.click("Water|Off")
    assert user.intents() == ["click Off right of Water"]


def test_a_row_on_a_patterned_ground_is_known_by_lighting_up(person):
    menu = {"title": "Audio", "buttons": {"Sound|On": "", "Speech|Off": "", "Back": ""}}
    bricks = {(x, 0, x + 3, 360): (0, 0, 0) for x in range(60, 240, 40)}
    user = person(menu | {"pixels": bricks})
    user.move((150, 300))
    user.pointer = Point(150, 75)
    user.show(menu | {"pixels": {(0, 66, 300, 84): (200, 160, 0)} | bricks}, 0.2)
    user.click(None)
    assert user.intents() == ["click Sound"]


def test_a_target_without_words_is_cut_out_once(person):
    spots = {(300, 200, 316, 216): (0, 0, 255), (304, 204, 312, 208): (255, 255, 0)}
    user = person({**TITLE, "pixels": spots})
    for place in (308, 208), "Play", (306, 210):
        user.click(place)
    assert user.intents() == ["click it-picture", "click Play", "click it-picture"]
    (picture,) = user.pictures.cuttings.values()
    around = Box(308, 208, 308, 208).grow(len(picture) // 2)
    assert (picture == around.crop(user.picture.seen.frame.pixels)).all()


def test_a_cell_of_a_known_board_goes_by_its_name(person, monkeypatch):
    monkeypatch.setattr("agentd.agent.step.places.ConfiguredTargets._digits", lambda *_: "")
    user = person(TITLE, "grids.board = { region = [0, 0.5, 1, 1], columns = 4, rows = 2 }")
    user.click((130, 300), button="right")
    assert user.intents() == ["right-click board column 2 row 2"]


def test_each_kind_of_pointing(person):
    user = person(TITLE)
    user.click("Play", rest=0.1)
    user.click(None)
    user.click("Options", held=2.0)
    user.click("Play", to="Quit")
    user.click("Play", {"buttons": {"Play": "", "Harbour": "", "Island": ""}}, to="Island")
    for _ in range(4):
        user.send(InputDevice.WHEEL, "down", True)
    user.show(None)
    assert user.intents() == [
        *("double-click Play", 'hold "Options" for 2 s', "drag Play to Quit"),
        *("click Play", "click Island", "scroll down on Island"),
    ]


def test_a_drag_is_judged_after_its_release(person):
    user = person(hold := {"title": "Deck", "buttons": {"Hold": "", "Dig": "", "Dive": "", "Barrel": ""}})
    user.click("Barrel", to="Hold", rest=0)
    user.show({**hold, "buttons": {"Hold": "", "Dig": "", "Dive": ""}})
    user.click(None, button="right")
    assert user.task()["steps"][0] == {"intent": "drag Barrel to Hold", "expect": {"no_text": "Barrel"}}


def test_a_dialog_that_closes_is_expected_to_go(person):
    user = person(TITLE)
    user.click("Options", options())
    user.press("escape", {**TITLE, "note": "Faint Scenery"})
    assert user.task()["steps"][-1] == {"intent": "press Escape", "expect": {"no_text": "Harbour Rules"}}


def test_a_hint_about_the_next_target_is_no_effect(person):
    user = person(options())
    user.press("escape", bare := {"pixels": {(300, 200, 316, 216): (0, 0, 255)}})
    user.pointer = Point(308, 208)
    user.show(bare | {"note": "Edit your preferences"}, 0.3)
    user.click(None)
    assert user.task()["steps"][1] == {"intent": "press Escape", "expect": {"no_text": "Harbour Rules"}}


def test_a_modifier_is_held_during_its_click(person):
    user = person(TITLE)
    user.send(InputDevice.KEY, "shift", True)
    user.click("Play", options())
    user.send(InputDevice.KEY, "shift", False)
    user.show(None)
    assert [step["holding"] for step in user.task()["steps"]] == [["shift"]]


def test_keys_go_by_their_controls_and_system_shortcuts_are_left_out(person):
    user = person(TITLE, "controls.jump = 'space'")
    for chord in "ctrl+s", "alt+tab", "f12", "shift":
        user.press(chord)
    user.press("right", held=1.5)
    user.type(" ")
    assert user.intents() == [
        *("wait for Options", "press Ctrl+S", "press Shift", "hold Right for 1.5 s", "press jump")
    ]


@pytest.mark.parametrize("glow", [0, 100])
def test_a_click_that_shows_nothing_is_no_failure_in_a_replay(person, glow):
    """The glow is a highlight that is still fading, where the pointer has been."""
    bright, faint = ({**TITLE, "pixels": {(0, 0, 40, 20): (n, n, n)} if n else {}} for n in (2 * glow, glow))
    user = person(bright)
    user.move("Play")
    user.show(faint, 0.2)
    user.click(None, TITLE)
    user.click("Options", options())
    assert play({"start": TITLE, "options": options()}, **user.task()).outcome == "success"


def test_nothing_is_heard_while_another_window_is_in_front(person):
    user = person(TITLE)
    user.click((600, 100), rest=0, held=0)
    user.in_front = False
    user.type("my letter")
    user.click("Play")
    user.in_front = True
    user.show(None)
    user.click("Options", options())
    assert user.intents() == ["click Options"]


def test_a_key_is_dropped_if_another_window_has_just_come_up(person):
    user = person(TITLE)
    user.in_front = False
    user.press("escape")
    assert user.intents() == []


def test_only_a_step_that_led_nowhere_else_has_closed_the_game(person):
    quitting, interrupted = person(TITLE), person(TITLE)
    quitting.click("Quit", {**TITLE, "note": "Leave the harbour"})
    interrupted.click("Options", options())
    assert quitting.task(closed=True) == {"steps": ["click Quit"], "done_when": {"window": "closed"}}
    assert "window" not in interrupted.task(closed=True)["done_when"]


def test_text_that_shows_is_stored_with_its_corrections(person):
    user = person(login())
    user.type("Annx\ba", login("Anna"))
    assert user.intents()[-1] == 'type "Anna"'


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        (login(), "hunter2", login(password="*******")),
        (login(), "hunter2", login(password="hunter2")),
        (login(), "ab", login()),
        (login("hunter2", caption="Wort"), "hunter2", login("hunter2", "•••••••", "Wort")),
        (login(caption="Wort"), "0000", login("", "0000", "Wort")),
        (login(caption="Wort"), "sad", login("", "mm", "Wort")),
        (login(caption="Wort"), "hunter2", login(caption="Wort")),
    ],
)
@pytest.mark.parametrize("pace", [0.1, 1.5])
def test_what_may_be_a_secret_is_not_stored(person, before, text, after, pace):
    user = person(before)
    user.type(text, after, pace)
    user.press("enter", {"title": f"Hello {text}"})
    assert user.intents()[1:] == ["type $AGENTD_SECRET_IT", "press Enter"]
    assert text not in str(user.task()).replace("Captain", "") or text in str(before)


WASD = 'controls = { up = "w", left = "a", down = "s", right = "d" }'
GREY, WHITE, FIELD = (20, 20, 20), (255, 255, 255), (140, 200, 340, 226)


def scene(*patches, wave=0, field=True, **more):
    """Nothing reads the patches. The wave is scenery that moves."""
    pixels = {(0, 280, 480, 360): (wave, 90, 90), (0, 190, 480, 236): (90, 90, 90)}
    return {
        "title": "Gate",
        "pixels": pixels | ({FIELD: GREY} if field else {}) | dict.fromkeys(patches, WHITE),
        **more,
    }


def dots(count):
    return [(150 + 12 * n, 210, 156 + 12 * n, 216) for n in range(count)]


@pytest.mark.parametrize("text", ["7", "ab", "sad", "wasdwasd"])
@pytest.mark.parametrize(
    ("config", "field", "wave"), [("", True, 200), (WASD, True, 200), (WASD, True, 0), (WASD, False, 0)]
)
def test_dots_that_are_not_read_still_mask_a_secret(person, text, config, field, wave):
    user = person(scene(field=field), config)
    user.type(text, scene(*dots(len(text)), wave=wave, field=field))
    assert user.intents()[1:] == ["type $AGENTD_SECRET_IT"]


@pytest.mark.parametrize(
    ("old", "new"), [("Code:", "Code: *"), ("Code: **", "Code: ***"), ("Code", "Code •w")]
)
def test_one_more_dot_masks_a_secret(person, old, new):
    user = person(scene(note=old), WASD)
    user.type("w", scene(note=new, wave=200))
    assert user.intents()[1:] == ["type $AGENTD_SECRET_IT"]


def test_a_form_may_not_have_drawn_its_dot_yet(person):
    user = person(TITLE, WASD)
    user.add_mark(Mark(9, Box(*FIELD), "", Kind.FIELD))
    user.type("w")
    assert user.intents()[1:] == ["type $AGENTD_SECRET_IT"]


def test_on_a_moving_menu_a_letter_that_opens_nothing_may_be_a_secret(person):
    user = person(scene(**TITLE))
    user.show(scene(wave=200, **TITLE), 0.3)
    user.type("ab", scene(wave=100, **TITLE))
    assert user.intents()[1:] == ["type $AGENTD_SECRET_IT"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (scene((150, 205, 166, 221), field=False), scene((190, 205, 206, 221), field=False)),  # a walker
        (scene((140, 200, 300, 226)), scene((140, 200, 280, 226), wave=200)),  # a bar
        (scene(note="Moves 1"), scene(note="Moves 2")),
    ],
)
def test_named_controls_that_play_the_game_stay_keys(person, before, after):
    user = person(before, WASD)
    user.type("dd", after)
    assert user.intents()[1:] == ["press right", "press right"]


def test_every_key_gets_a_name_that_a_step_can_press():
    assert [key for key in SCAN_CODES if parse_chord(show_chord(("ctrl", key)))[-1] != key] == []


def test_letters_that_play_the_game_are_keys(person):
    user = person(TITLE)
    user.type("i", options())
    user.type("wwad")
    assert user.intents()[1:] == ["press I", "press W", "press W", "press A", "press D"]
