"""The joining of text and detections, with the detections given."""

import pytest

from agentd.perception.controls.detector import Detection
from agentd.perception.controls.elements import Element
from agentd.perception.controls.merging import merge
from agentd.perception.geometry import Box
from agentd.perception.marks import Numbering
from agentd.perception.observation import Frame, Kind, Looks, Observation, Scene
from agentd.perception.rows.lookup import is_checked
from tests.perception.pictures import blank


def text(words, x, y):
    box = Box(x, y, x + 8 * len(words), y + 16)
    return Element(box, words, Kind.TEXT, 0.99, box)


def small(kind, x, y, score=0.9, certainty=0.99):
    return Detection(Box(x, y, x + 16, y + 16), kind, score, certainty)


def merged(labels, found, named=None):
    """The namer agrees with the finder, unless `named` is its answer."""
    answers = {item.box: Looks((named or (item.kind, 0.95),)) for item in found}
    elements = merge(labels, found, lambda boxes: [answers[box] for box in boxes])
    return Observation(Frame.of(blank()), Numbering().assign(elements), Scene.MENU)


@pytest.mark.parametrize("kind", [Kind.BUTTON, Kind.DROPDOWN, Kind.FIELD, Kind.TAB])
def test_a_label_takes_the_box_and_kind_of_its_control(kind):
    outline = Box(20, 10, 220, 46)
    (mark,) = merged([text("Play", 100, 20)], [Detection(outline, kind.value, 0.9)]).marks
    assert (mark.text, mark.kind, mark.box) == ("Play", kind, outline)


def test_a_box_round_two_labels_is_no_button():
    seen = merged(
        [text("Load", 30, 20), text("Save", 150, 20)], [Detection(Box(20, 10, 220, 46), "button", 0.9)]
    )
    assert [mark.kind for mark in seen.marks] == [Kind.TEXT, Kind.TEXT]


def test_a_letter_is_no_icon():
    assert len(merged([text("Game Options", 20, 20)], [small("icon", 60, 20)]).marks) == 1


@pytest.mark.parametrize("x", [20, 300])
def test_a_checkbox_is_tied_to_the_label_in_its_row(x):
    labels = [text("Music", 44, 20), text("Sound", 44, 50)]
    seen = merged(labels, [small("on", x, 20), small("off", x, 50)])
    assert (is_checked("music", seen), is_checked("Sound", seen)) == (True, False)
    assert [(mark.box, mark.control) for mark in seen.labels] == [
        (label.box, Box(x, label.box.y0, x + 16, label.box.y1)) for label in labels
    ]


def test_a_menus_boxes_keep_their_captions_beside_the_words_behind_the_menu():
    labels = [text("Calm", 20, 20), text("Gale", 20, 50), text("Welcome aboard", 236, 50)]
    seen = merged(labels, [small("off", 200, 20), small("on", 200, 50)])
    assert (is_checked("Gale", seen), is_checked("Welcome aboard", seen)) == (True, None)


def test_a_box_that_touches_a_label_stays_with_it():
    labels = [text("Music", 20, 20), text("Sound", 20, 50), text("Mute", 222, 50)]
    seen = merged(labels, [small("off", 200, 20), small("on", 200, 50)])
    assert (is_checked("Mute", seen), is_checked("Sound", seen)) == (True, None)


def test_a_second_column_keeps_its_captions_where_one_of_them_was_not_read():
    labels = [text("Fog", 40, 20), text("Rain", 40, 50), text("Tide", 224, 50)]
    boxes = [small("off", 20, 20), small("off", 20, 50), small("off", 200, 20), small("on", 200, 50)]
    assert [is_checked(name, merged(labels, boxes)) for name in ("Rain", "Tide")] == [False, True]


def test_checkboxes_in_one_row_go_with_the_nearer_label():
    seen = merged([text("One", 40, 20), text("Two", 110, 20)], [small("on", 20, 20), small("off", 90, 20)])
    assert (is_checked("One", seen), is_checked("Two", seen)) == (True, False)


@pytest.mark.parametrize(("x", "state"), [(20, False), (300, None)])
def test_an_unsure_blank_box_is_off_in_a_column_with_a_tick(x, state):
    labels = [text("Music", 44, 20), text("Sound", x + 24, 50)]
    seen = merged(labels, [small("on", 20, 20), small("off", x, 50, certainty=0.6)])
    assert is_checked("Sound", seen) is state


MUSIC = text("Music", 44, 20)


@pytest.mark.parametrize(
    ("labels", "found", "named"),
    [
        ([MUSIC], [], None),
        ([MUSIC], [small("on", 20, 20, certainty=0.6)], None),
        ([MUSIC], [small("on", 20, 20)], ("off", 0.9)),
        ([text("Music in menus", 44, 20)], [small("on", 20, 20)], None),
        ([MUSIC, text("Music", 44, 50)], [small("on", 20, 20), small("on", 20, 50)], None),
        ([MUSIC], [small("on", 20, 20), small("off", 200, 20)], None),
        ([MUSIC, text("Sound", 120, 20)], [small("on", 94, 20)], None),
        ([MUSIC, text("in menus", 92, 20)], [small("on", 20, 20)], None),
    ],
    ids=[
        "none",
        "unsure",
        "disputed",
        "other label",
        "two labels",
        "two boxes",
        "between labels",
        "split label",
    ],
)
def test_a_doubt_gives_no_state(labels, found, named):
    assert is_checked("Music", merged(labels, found, named)) is None


@pytest.mark.parametrize("y", [20, 42])
def test_a_slider_is_tied_to_the_caption_before_or_above_it(y):
    handle = small("handle", 200, y)
    (caption,) = merged([text("Volume", 20, 20)], [handle]).labels
    assert (caption.kind, caption.control) == (Kind.SLIDER, handle.box)
