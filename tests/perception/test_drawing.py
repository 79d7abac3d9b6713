import numpy as np

from agentd.perception.drawing import draw_marks
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark
from tests.perception.pictures import blank, fresh_perceiver, write


def test_numbers_are_legible_and_leave_the_labels_alone():
    image = blank()
    marks = [Mark(47 + row, write(image, "Load", 60, 40 + 60 * row), "Load", Kind.TEXT) for row in range(2)]
    original = image.copy()
    picture = draw_marks(image, marks)
    assert np.array_equal(image, original)
    for mark in marks:
        assert np.array_equal(mark.box.crop(picture), mark.box.crop(image))
        beside = Box(20, mark.box.y0 - 8, mark.box.x0, mark.box.y1 + 8)
        assert fresh_perceiver().read_line(beside.crop(picture)) == str(mark.id)


def test_the_chosen_mark_stands_out():
    marks = [Mark(1, Box(50, 50, 90, 70), "", Kind.ICON)]
    plain, chosen = draw_marks(blank(), marks), draw_marks(blank(), marks, marks[0])
    assert (chosen != blank()).sum() > (plain != blank()).sum()


def test_marks_at_and_over_the_edges_of_a_tiny_picture():
    marks = [Mark(100, Box(-5, -5, 30, 30), "a", Kind.BUTTON), Mark(2, Box(5, 5, 6, 6), "b", Kind.BUTTON)]
    assert (draw_marks(blank(6, 6), marks) != blank(6, 6)).any()
