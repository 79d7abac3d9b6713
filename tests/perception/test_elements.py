import cv2
import pytest

from agentd.perception.controls.elements import MAX_ICONS, find_elements, find_shapes
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind
from tests.perception.pictures import blank, button, cross, look, panel, texts, texture, write


def boxes_of(observation, kind):
    return [mark.box for mark in observation.marks if mark.kind is kind]


def test_a_button_is_one_mark_with_its_outline():
    image = blank()
    outline = button(image, "Play", Box(40, 40, 240, 80))
    write(image, "Version", 40, 150)
    play, version = look(image).marks
    assert (play.kind, version.kind) == (Kind.BUTTON, Kind.TEXT)
    assert play.box.iou(outline) > 0.9


def test_a_row_with_a_checkbox_keeps_both_marks():
    image = blank()
    panel(image, Box(20, 40, 440, 76))
    text = write(image, "Fullscreen", 30, 47)
    checkbox = panel(image, Box(400, 49, 418, 67), (20, 20, 20))
    label, icon = look(image).marks
    assert text.contains(label.box.centre)
    assert (icon.kind, checkbox.contains(icon.box.centre)) == (Kind.CHECKBOX, True)


def test_controls_without_text_are_found_and_world_art_is_not():
    image = texture(grain=3)
    panel(image, Box(20, 20, 440, 200))
    controls = [panel(image, Box(40, 40, 64, 64).shift(24 * index, 0), (60, 60, 60)) for index in range(4)]
    controls.append(panel(image, Box(40, 100, 240, 126), (250, 250, 250)))
    cv2.circle(image, (350, 110), 12, (0, 220, 250), cv2.FILLED)
    controls.append(Box(338, 98, 362, 122))
    found = [mark.box for mark in look(image).marks]
    assert len(found) == len(controls)
    assert all(any(control.iou(box) > 0.7 for box in found) for control in controls)


@pytest.mark.parametrize("caption", ["Name", ""])
def test_a_very_long_empty_box_is_a_field_only_after_a_caption(caption):
    image = blank(720, 120)
    write(image, caption, 20, 44)
    field = panel(image, Box(120, 40, 700, 72), (250, 250, 250))
    assert any(field.iou(box) > 0.9 for box in boxes_of(look(image), Kind.FIELD)) == bool(caption)


def test_a_small_boxed_cross_is_not_part_of_the_title():
    image = texture()
    panel(image, Box(100, 60, 380, 220))
    closer = panel(image, Box(100, 60, 113, 73))
    cross(image, closer.grow(-3))
    write(image, "Game Options", 116, 60, 11)
    seen = look(image)
    assert texts(seen) == ["Game Options"]
    assert [closer.contains(box.centre) for box in boxes_of(seen, Kind.CLOSE)] == [True]


@pytest.mark.parametrize(("side", "thickness"), [(9, 1), (14, 2), (26, 4)])
def test_a_bare_cross_closes_only_in_a_top_corner(side, thickness):
    image = blank(640, 400)
    panel(image, Box(40, 30, 600, 380))
    closer = cross(image, Box(585 - side, 42, 585, 42 + side), thickness)
    cross(image, Box(300, 220, 300 + side, 220 + side), thickness)
    assert [closer.contains(box.centre) for box in boxes_of(look(image), Kind.CLOSE)] == [True]


def test_other_corner_marks_do_not_close():
    image = blank()
    write(image, "Exit", 6, 4)
    cv2.drawMarker(image, (460, 16), (255, 255, 255), cv2.MARKER_CROSS, 14, 2)
    assert boxes_of(look(image), Kind.CLOSE) == []


def test_icons_are_capped():
    image = blank(640, 400)
    for index in range(400):
        panel(image, Box(4, 4, 20, 20).shift(24 * (index % 25), 24 * (index // 25)))
    assert len(find_elements(find_shapes(image), []).elements) == MAX_ICONS
