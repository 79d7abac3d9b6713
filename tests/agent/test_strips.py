"""Which lists may be dragged, and where."""

import pytest

from agentd.agent.step.revealing.strips import find_strips
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from tests.perception.pictures import blank, panel, write


def screen(first, step, count, boxed=True):
    """The entries that do not wholly show have no label."""
    image = blank()
    boxes = [first.shift(step[0] * number, step[1] * number) for number in range(count)]
    marks = []
    for box in boxes:
        if boxed:
            panel(image, box)
        if box.intersect(Box.of(image)) == box:
            marks.append(Mark(0, write(image, "Port", box.x0 + 10, box.y0 + 8), "Port", Kind.TEXT))
    return Observation(Frame.of(image), tuple(marks), Scene.MENU), boxes


@pytest.mark.parametrize("step", [(0, 55), (110, 0)])
def test_a_list_that_runs_out_of_view_is_held_by_its_gaps(step):
    seen, boxes = screen(Box(20, 20, 115, 62), step, 9)
    (strip,) = find_strips(seen)
    assert (strip.sideways, strip.is_cut_off, len(strip.grips)) == (step[1] == 0, True, 3)
    assert not any(box.contains(grip) for box in boxes for grip in strip.grips)


def test_a_menu_that_shows_whole_is_not_cut_off():
    assert [strip.is_cut_off for strip in find_strips(screen(Box(20, 20, 115, 62), (0, 55), 3)[0])] == [False]


@pytest.mark.parametrize(("pitch", "boxed"), [(42, True), (55, False)])
def test_rows_without_gaps_are_never_dragged(pitch, boxed):
    assert not find_strips(screen(Box(20, 20, 115, 62), (0, pitch), 9, boxed)[0])
