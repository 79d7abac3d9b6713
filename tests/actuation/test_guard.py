import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentd.actuation.guard import Guard, RefusedError, to_screen
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.perception.windows import Layout

PIXELS = np.zeros((600, 800, 3), np.uint8)
MARKS = [
    (Box(100, 100, 220, 116), "Single player", Kind.TEXT),
    (Box(100, 118, 200, 134), "Multipiayer", Kind.TEXT),
    (Box(100, 136, 170, 152), "Options", Kind.TEXT),
    (Box(76, 100, 92, 116), "", Kind.ICON),
    (Box(76, 118, 92, 134), "", Kind.ICON),
    (Box(400, 118, 440, 134), "", Kind.ICON),
    (Box(100, 300, 400, 360), "", Kind.ICON),
    (Box(230, 308, 270, 324), "Buy", Kind.TEXT),
    (Box(210, 334, 290, 350), "100 gems", Kind.TEXT),
    (Box(100, 400, 140, 416), "Quit", Kind.TEXT),
    (Box(146, 400, 190, 416), "game", Kind.TEXT),
    (Box(100, 450, 200, 480), "Cancel", Kind.BUTTON),
    (Box(202, 450, 300, 480), "Quit game", Kind.BUTTON),
    (Box(20, 20, 780, 580), "", Kind.ICON),
]


@pytest.mark.parametrize(
    ("point", "entry"),
    [
        ((150, 126), "Multiplayer"),
        ((215, 126), "Multiplayer"),  # just past the text
        ((84, 126), "Multiplayer"),  # its checkbox
        ((420, 126), "Multiplayer"),  # its switch
        ((150, 115), None),  # the rows above and below
        ((150, 136), None),
        ((84, 108), None),
        ((110, 330), "gems"),  # the same button
        ((250, 316), "gems"),
        ((110, 408), "Quit game"),  # a phrase read as two marks
        ((199, 465), None),
        ((203, 465), "Quit game"),
        ((600, 250), None),  # the panel around everything
    ],
)
def test_never_click_covers_a_control_and_not_its_neighbours(point, entry):
    marks = tuple(Mark(number, *mark) for number, mark in enumerate(MARKS))
    guard = Guard(None, ["Multiplayer", "gems", "Quit game"], [])
    assert guard.forbids(Observation(Frame.of(PIXELS), marks, Scene.MENU), Point(*point)) == entry


@given(st.integers(-5000, 5000), st.integers(-5000, 5000), st.integers(0, 100))
def test_corners_follow_the_window_to_any_origin(x, y, overhang):
    frame = Frame(PIXELS, Box(overhang, 0, overhang + 640, 480), Point(7, 9))
    layout = Layout(Box(x, y, x + 640, y + 480))
    assert to_screen(frame, Point(overhang, 0), layout) == (x, y)
    assert to_screen(frame, Point(overhang + 639, 479), layout) == (x + 639, y + 479)


def test_a_point_on_a_popup_is_refused_once_the_popup_is_elsewhere():
    popup = Box(10, 10, 90, 90)
    frame = Frame(PIXELS, Box.of(PIXELS), Point(0, 0), popups=(popup,))
    assert to_screen(frame, Point(20, 20), Layout(Box.of(PIXELS), (popup,))) == (20, 20)
    for popups in ((), (popup.shift(5, 0),)):
        with pytest.raises(RefusedError, match="menu or dialog"):
            to_screen(frame, Point(20, 20), Layout(Box.of(PIXELS), popups))


def test_never_click_covers_the_control_that_a_caption_is_tied_to():
    handle = Box(300, 140, 310, 160)
    marks = (
        Mark(1, Box(100, 100, 180, 116), "Share data", Kind.SLIDER, control=handle),
        Mark(2, handle, "", Kind.SLIDER),
    )
    seen = Observation(Frame.of(np.zeros((300, 400, 3), np.uint8)), marks, Scene.MENU)
    assert Guard(None, ["Share data"], ()).forbids(seen, handle.centre) == "Share data"
