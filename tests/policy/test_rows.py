"""The row model on drawn pixels, and the Validator's read-back on near misses."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from agentd.agent.policy.menus.subgoals import outcomes
from agentd.agent.policy.menus.ways import back_arrows, ticks_a_box
from agentd.agent.validator.readback import ReadBack
from agentd.grounding.tracks import on_a_track
from agentd.perception.controls.elements import Element
from agentd.perception.controls.sliders import tracks_of
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Looks, Mark
from agentd.perception.rows.layout import in_front
from agentd.perception.rows.lookup import is_checked
from agentd.perception.rows.row import Row
from tests.grounding.screens import screen

GREY, WHITE = (90, 90, 90), (240, 240, 240)


def row_of(seen):
    return Row.of(seen.marks[0], seen.marks, seen.frame.pixels)


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_a_slider_is_read_without_any_mark(share):
    seen, x = screen(("Volume", 100, 100)), 250 + round(share * 288)
    Box(250, 108, 550, 112).crop(seen.frame.pixels)[:] = GREY
    Box(x, 98, x + 12, 122).crop(seen.frame.pixels)[:] = WHITE
    assert row_of(seen).value == f"{share:.0%}"
    assert (row_of(seen).shows(f"{share:.0%}"), row_of(seen).shows("40%")) == (True, False)


def test_a_bar_without_a_handle_is_a_slider_and_a_rule_is_none():
    seen = screen(("Volume", 100, 100))
    Box(250, 104, 550, 116).crop(seen.frame.pixels)[:] = GREY
    assert row_of(seen).track is None
    Box(250, 104, 340, 116).crop(seen.frame.pixels)[:] = WHITE
    assert (row_of(seen).value, row_of(seen).track.point(0.5).x) == ("30%", 400)


def test_a_list_that_is_alone_on_its_page_goes_by_the_pages_name():
    page = [
        ("Theme", 100, 100, Kind.TAB),
        ("Clean", 100, 150, Kind.DROPDOWN),
        ("Close", 300, 400, Kind.BUTTON),
    ]
    assert row_of(screen(*page)).value == "Clean"
    assert row_of(screen(*page, ("Shadows", 100, 200))).value == ""


@pytest.mark.parametrize(
    ("words", "x"),
    [
        ("the left end of the Volume slider", 250),
        ("the end of the volume bar", 549),
        ("25% along the Volume slider", 328),
        ("the Volume track", 400),
        ("the Volume slider", None),
        ("the end of the Speed slider", None),
    ],
)
def test_words_name_a_place_on_a_track(words, x):
    seen = screen(("Volume", 100, 100))
    Box(250, 108, 550, 112).crop(seen.frame.pixels)[:] = GREY
    Box(320, 98, 332, 122).crop(seen.frame.pixels)[:] = WHITE
    found = on_a_track(words, seen)
    assert (found and found.point.x) == x
    text = seen.marks[0].box
    caption = Element(text, "Volume", Kind.SLIDER, 1, text, control=Box(320, 98, 332, 122))
    assert [item.box for item in tracks_of([caption], seen.frame.pixels)] == [Box(250, 98, 550, 122)]


def test_a_heading_on_a_frame_has_the_list_beneath_it_although_its_left_end_was_missed():
    seen = screen(("Language", 100, 100))
    caption = seen.marks[0].box
    below = caption.shift(0, caption.height + 4)._replace(x0=caption.centre.x, x1=400)
    arrow = Mark(3, below._replace(x0=402, x1=422), "", Kind.ICON, looks=Looks((("down", 0.9),)))
    row = Row.of(seen.marks[0], [seen.marks[0], Mark(2, below, "English", Kind.BUTTON), arrow])
    assert (row.value, row.has_list) == ("English", True)


def test_a_row_of_cells_is_a_slider():
    seen = screen(("Volume", 100, 100))
    for cell in range(11):
        Box(250 + 24 * cell, 95, 272 + 24 * cell, 125).crop(seen.frame.pixels)[:] = (
            WHITE if cell == 2 else GREY
        )
    assert (row_of(seen).value, row_of(seen).track.has_cells) == ("20%", True)
    Box(394, 95, 416, 125).crop(seen.frame.pixels)[:] = WHITE  # the pointer has lit another
    assert (row_of(seen).value, row_of(seen).shows("20%"), row_of(seen).track.x1) == ("", None, 513)


def test_a_cursor_on_a_track_leaves_its_value_unknown():
    seen = screen(("Volume", 100, 100))
    Box(250, 108, 550, 112).crop(seen.frame.pixels)[:] = GREY
    Box(320, 98, 332, 122).crop(seen.frame.pixels)[:] = WHITE
    Box(400, 90, 425, 130).crop(seen.frame.pixels)[:] = 0, 0, 255
    assert (row_of(seen).value, row_of(seen).shows("50%")) == ("", None)


def test_a_colon_that_stands_apart_is_no_value():
    assert row_of(screen(("Sound :", 100, 100), ("Off", 300, 100))).value == "Off"


def test_a_square_of_the_board_beside_a_menus_entry_is_no_switch():
    label = screen(("Preferences", 100, 100)).marks[0]
    square = Mark(2, Box(10, 70, 90, 150), "", Kind.ICON, looks=Looks((("off", 0.9),)))
    assert Row.of(label, [label, square]).switch is None


@pytest.mark.parametrize("length", [18, 24, 34])
@pytest.mark.parametrize(("ground", "track", "knob"), [(255, 226, 255), (30, 90, 240), (200, 150, 40)])
@pytest.mark.parametrize(("place", "state"), [(0, False), (1, True), (0.5, None), (None, None)])
def test_a_toggle_is_on_if_its_knob_is_at_the_right(length, ground, track, knob, place, state):
    seen = screen(("Fog", 100, 100))
    seen.frame.pixels[:] = ground
    cv2.line(seen.frame.pixels, (500, 110), (500 + length, 110), [track] * 3, 26, cv2.LINE_AA)
    if place is not None:
        cv2.circle(seen.frame.pixels, (500 + round(place * length), 110), 10, [knob] * 3, -1, cv2.LINE_AA)
    assert is_checked("Fog", seen) is state


@pytest.mark.parametrize(("y", "others", "count"), [(40, [], 1), (160, [], 0), (40, ["right"], 0)])
def test_only_a_lone_arrow_at_the_top_leads_back(y, others, count):
    arrows = [
        Mark(9, Box(60, y, 80, y + 20).shift(300 * n, 0), "", Kind.ICON, looks=Looks(((symbol, 0.9),)))
        for n, symbol in enumerate(["left", *others])
    ]
    assert len(back_arrows([*screen(("Fog", 100, 100), ("Tide", 100, 160)).marks, *arrows])) == count


def test_the_lit_choice_is_the_value():
    seen = screen(("Shadows", 100, 100), ("On", 300, 100), ("Off", 380, 100))
    assert is_checked("Shadows", seen) is None
    seen.marks[2].box.grow(8).crop(seen.frame.pixels)[:] = GREY
    assert is_checked("Shadows", seen) is False
    seen.marks[1].box.grow(8).crop(seen.frame.pixels)[:] = GREY  # the pointer has lit the other one
    assert is_checked("Shadows", seen) is None


@pytest.mark.parametrize(("thickness", "state"), [(2, False), (-1, None)])
def test_an_empty_ring_far_from_its_label_is_off(thickness, state):
    seen = screen(("Fog", 100, 100))
    cv2.circle(seen.frame.pixels, (800, 110), 14, WHITE, thickness)
    assert is_checked("Fog", seen) is state


@pytest.mark.parametrize(
    ("stroke", "state"),
    [
        ([], False),
        ([(76, 110), (79, 114), (85, 104)], True),
        ([(75, 105), (85, 115), (80, 110), (75, 115)], None),
    ],
    ids=["empty", "tick", "other"],
)
def test_an_icon_before_a_label_is_read_by_its_pixels(stroke, state):
    seen = screen(("Fog", 100, 100), ("", 70, 100))
    cv2.rectangle(seen.frame.pixels, (70, 100), (89, 119), WHITE)
    for start, end in pairwise(stroke):
        cv2.line(seen.frame.pixels, start, end, WHITE, 2)
    assert is_checked("Fog", seen) is state


@pytest.mark.parametrize(
    ("goal", "labels", "verdict"),
    [
        ("turn off the music", ["Music: Off"], "confirmed"),
        ("turn off the music", ["Mute music: On"], "confirmed"),
        ("turn off the music", ["Music: On", "Sound: Off"], "refuted"),
        ("turn off the music", ["Mute music: Off"], "refuted"),
        ("turn on hide map", ["Show map: On"], "refuted"),
        ("turn off the music", ["Menu music: Off"], "inconclusive"),
        ("turn off the music", ["Music: Off", "Music: On"], "inconclusive"),
        ("turn off the music", ["Turn the music off"], "inconclusive"),
        ("turn off the music", ["Music: Off", "Keep this?", "Yes", "No"], "inconclusive"),
        ("turn off the music and turn off hints", ["Hints: Off"], "inconclusive"),
        ("turn off player 2 rumble", ["Player 1 rumble: Off"], "inconclusive"),
        ("turn off the timer", ["Timer: 0"], "inconclusive"),
        ("turn on hints", ["Hints: 3"], "inconclusive"),
        ("turn off the music", ["Music volume: 0"], "confirmed"),
        ("set the speed to 5", ["Scroll speed: 5"], "inconclusive"),
        ("set the offset to -5", ["Offset: 5"], "refuted"),
        ("set autosave to 5 minutes", ["Autosave: 5 turns"], "refuted"),
        ("set shadows to high", ["Shadows: Very High"], "inconclusive"),
        ("set shadows to high", ["Shadows: High (off)"], "inconclusive"),
        ("set the currency to Euro", ["Currency: Euro (EUR)"], "confirmed"),
        ("turn off the sound effects", ["SFX: Off", "Music: On"], "confirmed"),
        ("turn off the sound effects", ["Audio: Off"], "inconclusive"),
        ("mute the game", ["Sound effects: Off", "Music: On"], "inconclusive"),
        ("turn off the fps counter", ["Frame rate: Off"], "inconclusive"),
        ("turn off the sound", ["Sound: On", "Sound effects: Off"], "refuted"),
        ("turn off the music and hints", ["Music: Off", "Hints: On"], "refuted"),
        ("I'd like the fancy piece style", ["Piece style: Fancy"], "confirmed"),
        ("I'd like the fancy piece style", ["Board style: Fancy"], "inconclusive"),
        ("give me five lives", ["Lives: 5"], "confirmed"),
        ("give me five lives", ["Lives: 4"], "refuted"),
        ("make the board large", ["Board size: Large"], "confirmed"),
        ("make the board large", ["Font size: Large"], "inconclusive"),
        ("make the board large", ["Cursor", "Size: Large"], "inconclusive"),
        ("set the theme to cows", ["Image theme: Cows"], "confirmed"),
    ],
)
def test_only_the_goals_own_setting_and_value_confirm_it(goal, labels, verdict):
    seen = screen(*((label, 100, 100 + 60 * row, Kind.TEXT) for row, label in enumerate(labels)))
    assert ReadBack(outcomes(goal)).note(seen).verdict == verdict


@pytest.mark.parametrize("goal", ["turn off the music, then quit", "toggle the music", "save the game"])
def test_a_goal_with_a_part_that_cannot_be_read_back_is_not_read_at_all(goal):
    assert outcomes(goal) == []


@pytest.mark.parametrize(("value", "state"), [("Turn off", None), ("Not enabled", None), ("Always on", True)])
def test_a_command_or_a_denial_is_no_state(value, state):
    assert is_checked("Music", screen(("Music", 100, 100), (value, 300, 100, Kind.BUTTON))) is state


@pytest.mark.parametrize(
    ("goal", "verdict"),
    [
        ("set the size to large", "confirmed"),
        ("set the colours to three", "confirmed"),
        ("set the size to small", "inconclusive"),
        ("set the font to large", "inconclusive"),
    ],
)
def test_a_ticked_entry_of_a_menu_is_the_value_of_its_heading(goal, verdict):
    states = {"Size": None, "Small": "off", "Large": "on", "Three colors": "on"}
    seen = screen(*((label, 100, 100 + 30 * row) for row, label in enumerate(states)))
    marks = (
        replace(m, kind=Kind.CHECKBOX, state=states[m.text]) if states[m.text] else m for m in seen.marks
    )
    assert ReadBack(outcomes(goal)).note(replace(seen, marks=tuple(marks))).verdict == verdict


def menu(*entries):
    """Each is a label, its height on the screen, and its state if it has a box."""
    seen = screen(*((label, 100, y) for label, y, _ in entries))
    states = {label: state for label, _, state in entries}
    boxed = (
        replace(m, kind=Kind.CHECKBOX, state=states[m.text]) if states[m.text] else m for m in seen.marks
    )
    return replace(seen, marks=tuple(boxed))


@pytest.mark.parametrize(
    ("goal", "above", "y", "verdict"),
    [
        ("make the board large", "Setup", 70, "confirmed"),
        ("set the board size to large", "Scores", 50, "confirmed"),
        ("set the board size to large", "Text", 70, "inconclusive"),
        ("set the board size to large", "Font size", 50, "inconclusive"),
        ("set the board size to large", "Text:", 50, "inconclusive"),
        ("set the font size to large", "Setup", 70, "inconclusive"),
        ("set the speed to large", "Setup", 70, "inconclusive"),
        ("use the large theme", "Appearance", 70, "confirmed"),
    ],
)
def test_choices_without_a_heading_are_about_the_game_itself(goal, above, y, verdict):
    seen = menu((above, y, None), ("Small (6 × 5)", 100, "off"), ("Large (20 × 15)", 130, "on"))
    assert ReadBack(outcomes(goal)).note(seen).verdict == verdict


@pytest.mark.parametrize(
    ("goal", "verdict"),
    [
        ("animate the water", "refuted"),
        ("highlight the playable tiles", "confirmed"),
        ("remove the playable tiles", None),
        ("shuffle the playable tiles", "inconclusive"),
    ],
)
def test_a_command_is_read_back_from_a_checkbox_with_its_words(goal, verdict):
    seen = menu(("Highlights", 70, None), ("Animate water", 100, "off"), ("Playable tiles", 130, "on"))
    wishes = outcomes(goal)
    assert (ReadBack(wishes).note(seen).verdict if wishes else None) == verdict


@pytest.mark.parametrize("goal", ["I'd like four colors", "set the colours to four"])
@pytest.mark.parametrize(("last", "verdict"), [("Help", "confirmed"), ("New Game", "inconclusive")])
def test_choices_that_end_in_new_game_are_not_yet_made(goal, last, verdict):
    seen = menu(("Four colors", 100, "on"), ("Five colors", 130, "off"), (last, 170, None))
    assert ReadBack(outcomes(goal)).note(seen).verdict == verdict


@pytest.mark.parametrize(
    ("goal", "heading", "label"),
    [
        ("end the turn", "Options", "End turn"),
        ("move the unit", "Ask before you", "Move unit"),
        ("rotate the camera", "Options", "Allow rotate camera"),
        ("play the intro movie", "Options", "Show intro movie"),
        ("turn on enemy names", "Hide enemy", "Names"),
    ],
)
def test_a_checkbox_that_is_only_about_the_goal_confirms_nothing(goal, heading, label):
    wishes, seen = outcomes(goal), menu((heading, 70, None), (label, 100, "on"))
    assert not wishes or ReadBack(wishes).note(seen).verdict == "inconclusive"


@pytest.mark.parametrize("filled", [20, 40])
def test_a_short_bar_is_no_toggle(filled):
    seen = screen(("Fog", 100, 100))
    Box(500, 98, 560, 122).crop(seen.frame.pixels)[:] = GREY
    Box(500, 98, 500 + filled, 122).crop(seen.frame.pixels)[:] = WHITE
    assert is_checked("Fog", seen) is None


def test_one_missed_reading_is_no_second_visit():
    rest = [
        (label, 100, 160 + 60 * row) for row, label in enumerate(("Hints", "Fog", "Rain", "Tide", "Back"))
    ]
    page, title = screen(("Music: Off", 100, 100), *rest), screen(("Play", 500, 100), ("Options", 500, 160))
    for between, verdict in ((screen(*rest), "inconclusive"), (title, "confirmed")):
        read_back = ReadBack(outcomes("turn off the music"))
        assert [read_back.note(seen) for seen in (page, between, page, title)][-1].verdict == verdict


def test_a_field_of_a_second_column_belongs_to_its_own_caption():
    seen = screen(("Game Type", 100, 100), ("6:", 400, 112), ("Regular", 100, 124, Kind.DROPDOWN))
    field = Mark(4, Box(430, 100, 600, 134), "Eve", Kind.FIELD)
    assert Row.of(seen.marks[0], [*seen.marks, field]).value == "Regular"
    assert Row.of(seen.marks[1], [*seen.marks, field]).value == "Eve"


def spinner(*before):
    seen = screen(("Skin", 330, 100), *before)
    arrow = Mark(9, Box(302, 100, 322, 120), "", Kind.ICON, looks=Looks((("right", 0.9),)))
    return replace(seen, marks=(*seen.marks, Mark(8, Box(150, 96, 300, 124), "Peach", Kind.BUTTON), arrow))


@pytest.mark.parametrize(
    ("before", "value"),
    [
        ((), "Peach"),
        ([("Fruit", 50, 100)], ""),
        ([("Fruit", 50, 100, Kind.BUTTON)], ""),
        ([("Fruit", 190, 60)], ""),
    ],
)
def test_a_label_may_follow_a_value_that_has_no_other(before, value):
    assert row_of(spinner(*before)).value == value


@pytest.mark.parametrize("is_pointed", [True, False])
def test_arrowheads_that_touch_a_value_turn_it_and_round_ends_do_not(is_pointed):
    seen = screen(("Laps", 20, 100))
    seen = replace(seen, marks=(*seen.marks, Mark(2, Box(150, 96, 300, 124), "5", Kind.FIELD)))
    for x, way in (300, 1), (149, -1):
        if is_pointed:
            cv2.fillPoly(seen.frame.pixels, [np.array([(x, 97), (x + 16 * way, 110), (x, 122)])], WHITE)
        else:
            cv2.circle(seen.frame.pixels, (x, 110), 13, WHITE, -1)
    row = row_of(seen)
    assert [box.centre.x > 300 for box in row.arrows or ()] == [True, False] * is_pointed
    assert bool(row.field) is not is_pointed


def boxed(seen, faces):
    pixels = seen.frame.pixels
    for mark, face in zip((m for m in seen.marks if not m.text), faces, strict=True):
        x, y = mark.box.x0, mark.box.y0
        mark.box.crop(pixels)[:] = 20, 160, 240
        strokes = {"x": [(5, 5, 14, 14), (5, 14, 14, 5)], "v": [(5, 10, 8, 14), (8, 14, 14, 4)], ".": []}
        for x0, y0, x1, y1 in strokes[face]:
            cv2.line(pixels, (x + x0, y + y0), (x + x1, y + y1), (0, 0, 0), 2)
    return seen


def checkboxes(faces):
    names = ["Fog", "Rain", "Snow"][: len(faces)]
    rows = (((name, 100, 100 + 40 * row), ("", 70, 100 + 40 * row)) for row, name in enumerate(names))
    return boxed(screen(*(item for row in rows for item in row)), faces)


@pytest.mark.parametrize(
    ("faces", "state"), [("x.", True), (".x", False), ("x", None), ("..", None), ("xv", None), ("xv.", None)]
)
def test_a_cross_is_a_tick_only_beside_blank_boxes(faces, state):
    assert is_checked("Fog", checkboxes(faces)) is state


@pytest.mark.parametrize(
    ("goal", "verdict"),
    [
        ("turn off the music", "confirmed"),
        ("turn off the sound effects", "refuted"),
        ("set the music volume to 5", "confirmed"),
        ("set the sound effects volume to 5", "refuted"),
        ("set the voice volume to 5", "inconclusive"),
    ],
)
def test_indented_settings_go_by_their_groups_heading(goal, verdict):
    def group(name, y, volume):
        return (name, 50, y), ("Enabled", 250, y + 30), ("", 350, y + 30), (f"Volume: {volume}", 250, y + 60)

    seen = boxed(screen(*group("Music", 100, 5), *group("Sound Effects", 200, 6)), ".x")
    assert ReadBack(outcomes(goal)).note(seen).verdict == verdict


@pytest.mark.parametrize(
    ("labels", "verdict"),
    [
        ([("Human Players", 100, 100), ("Number of players: 2", 120, 130)], "confirmed"),
        ([("Computer Players", 100, 100), ("Number of players: 2", 120, 130)], "inconclusive"),
        ([("Human voices: On", 100, 100), ("Number of players: 2", 120, 130)], "inconclusive"),
        ([("Human", 100, 100), ("Ada", 100, 130), ("Number of players: 2", 300, 130)], "inconclusive"),
    ],
)
def test_only_a_heading_lends_its_words(labels, verdict):
    assert ReadBack(outcomes("I want 2 human players")).note(screen(*labels)).verdict == verdict


def test_the_cross_of_a_checkbox_is_no_way_out():
    window = screen(("", 70, 100, Kind.CLOSE), ("Fog", 100, 100)).marks
    assert not ticks_a_box(window[0], window, window)
    assert ticks_a_box(window[0], window, checkboxes(".").marks)
    assert ticks_a_box(window[0], [*window, *checkboxes("..").marks[2:]], window)


def test_a_notice_hides_the_screen_behind_it_and_a_tooltip_does_not():
    popups, words = (Box(400, 80, 900, 200),), ("It will count from the next game on.", 420, 100)
    notice = screen(("Options", 100, 100), words, ("OK", 600, 150, Kind.BUTTON), popups=popups)
    assert [mark.id for mark in in_front(notice)] == [2, 3]
    assert len(in_front(screen(("Options", 100, 100), words, ("Really", 420, 125), popups=popups))) == 3


@pytest.mark.parametrize(
    "labels",
    [
        [("Music", 100, 100), ("Calm", 260, 100), ("Volume", 140, 130), ("5", 260, 130)],
        [("Music", 20, 100), ("Sound Effects", 250, 100), ("Volume: 5", 250, 140)],
        [("Music", 100, 60), ("Effects", 200, 60), ("Volume: 5", 150, 140)],
        [("Music", 100, 100), ("Effects", 100, 150, Kind.BUTTON), ("Volume: 5", 140, 200)],
        [("Music", 100, 100), ("Effects", 140, 150), ("Volume: 5", 140, 200)],
        [("Menu Music", 100, 100), ("Volume: 5", 140, 130)],
    ],
    ids=["a setting", "a side bar", "a tab", "a button between", "a heading between", "a narrower heading"],
)
def test_a_label_that_only_stands_further_left_heads_no_group(labels):
    assert ReadBack(outcomes("set the music volume to 5")).note(screen(*labels)).verdict == "inconclusive"


def test_a_cross_beside_a_lit_lamp_is_no_tick():
    seen = checkboxes("x.")
    seen.marks[3].box.crop(seen.frame.pixels)[:] = 40, 220, 40
    assert (is_checked("Fog", seen), is_checked("Rain", seen)) == (None, None)


def test_a_note_beside_a_caption_takes_no_control_from_it():
    seen = screen(("Resolution", 100, 100), ("(needs restart)", 190, 112))
    value = Mark(3, Box(330, 96, 500, 134), "800x600", Kind.DROPDOWN)
    assert Row.of(seen.marks[0], [*seen.marks, value]).value == "800x600"


@pytest.mark.parametrize(
    ("others", "value"),
    [
        ([("Keyboard", 200, 100, Kind.TAB)], ""),
        ([("Game", 48, 100), ("Keyboard", 200, 100)], ""),
        ([("Dark", 200, 100)], "Dark"),
    ],
)
def test_the_next_tab_is_no_value(others, value):
    assert row_of(screen(("Appearance", 100, 100), *others)).value == value


@pytest.mark.parametrize(
    ("goal", "heading", "label", "verdict"),
    [
        ("turn off the music", "Music", "Enabled: Off", "confirmed"),
        ("turn off the music", "Mute music", "Enabled: Off", "inconclusive"),
        ("set the music volume to 5", "Music", "Volume: 5", "confirmed"),
        ("set the music volume to 5", "Menu Music", "Volume: 5", "inconclusive"),
    ],
)
def test_a_shared_label_borrows_from_no_reversed_or_narrower_heading(goal, heading, label, verdict):
    seen = screen((heading, 100, 100), (label, 100, 130), ("Voices", 100, 200), (label, 100, 230))
    assert ReadBack(outcomes(goal)).note(seen).verdict == verdict
