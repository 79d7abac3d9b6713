from dataclasses import replace

import cv2
import numpy as np
import pytest

from agentd.errors import ModelError
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame
from agentd.perception.text.labels import split_line
from agentd.perception.text.networks import LineReading, _find
from tests.perception.pictures import blank, button, fresh_perceiver, look, panel, texts, texture, write


def test_neighbours_are_separate_and_words_stay_together():
    image, x = blank(), 10
    for word in ("Game", "Type", "Help"):
        x = write(image, word, x, 8, 15).x1 + 16
    write(image, "Start a new game", 10, 60)
    write(image, "On", write(image, "Music volume", 10, 110).x1 + 24, 110)
    assert texts(look(image)) == ["Game", "Type", "Help", "Start a new game", "Music volume", "On"]


def test_buttons_that_touch_are_separate():
    image = blank()
    button(image, "Accept", Box(20, 20, 86, 50))
    button(image, "Cancel", Box(86, 20, 152, 50))
    assert texts(look(image)) == ["Accept", "Cancel"]


def test_tightly_packed_small_rows():
    rows = ["Danish Krone", "Dutch Guilder", "French Franc", "Greek Drachma", "Mexican Peso", "Swiss Franc"]
    image = blank()
    boxes = [write(image, row, 40, 40 + 10 * index, 10) for index, row in enumerate(rows)]
    seen = look(image)
    assert texts(seen) == rows
    assert all(box.contains(mark.box.centre) for box, mark in zip(boxes, seen.labels, strict=True))


def test_lone_digits_on_tiles():
    image, numbers = blank(), ["1", "11", "7", "4", "10", "1"]
    for index, number in enumerate(numbers):
        button(image, number, Box(20, 20, 68, 68).shift(48 * index, 0))
    assert texts(look(image)) == numbers


@pytest.mark.parametrize(("width", "height", "size"), [(70, 22, 14), (480, 270, 90), (3840, 2160, 30)])
def test_boxes_are_tight_at_any_size(width, height, size):
    image = blank(width, height)
    box = write(image, "Options", width // 8, height // 8, size)
    (mark,) = look(image).marks
    assert mark.text == "Options"
    assert mark.box.iou(box) > 0.75


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 200), (200, 3)])
def test_a_sliver_of_a_window_has_no_marks(width, height):
    assert look(blank(width, height)).marks == ()


@pytest.mark.parametrize("grain", [2, 5, 12])
def test_texture_has_no_text(grain):
    assert texts(look(texture(grain=grain))) == []


def test_a_line_ends_at_a_popup():
    image = blank()
    edge = write(image, "Behind", 20, 100).x1 + 2
    write(image, "Front", edge + 3, 100)
    perceiver, frame = fresh_perceiver(), Frame.of(image)
    assert texts(perceiver.observe(frame)) == ["Behind Front"]
    assert texts(perceiver.observe(replace(frame, popups=(Box(edge, 60, 300, 200),)))) == ["Behind", "Front"]


@pytest.mark.parametrize("region", [Box(0, 0, 300, 110), Box(96, 48, 160, 74), Box(20, 40, 170, 130)])
def test_a_field_is_read_however_loose_its_region(region):
    image = blank()
    write(image, "8,100", 100, 50)
    assert fresh_perceiver().read_line(region.crop(image)) == "8,100"


def test_a_field_with_one_digit_or_none():
    image = blank(90, 40)
    assert fresh_perceiver().read_line(image) == ""
    assert fresh_perceiver().read_line(image[:0]) == ""
    for digit in "017":
        panel(image, Box.of(image))
        write(image, digit, 60, 8)
        assert fresh_perceiver().read_line(image) == digit


HUD = ["Forge", "Camp", "Hold", "Dock", "130", "75"]


def hud(image):
    for index, word in enumerate(HUD):
        box = Box(40, 24, 280, 72).shift(290 * (index % 3), (len(image) - 96) * (index // 3))
        panel(image, box, (36, 60, 84))
        cv2.circle(image, (box.x0 + 24, box.centre.y), 14, (60, 200, 240), -1)
        write(image, word, box.x0 + 56, box.y0 + 10, 24)
    return image


def test_the_detector_is_not_blinded_by_an_empty_screen():
    image = blank(1280, 720, (52, 36, 24))
    for x, y in np.random.default_rng(0).integers(0, (1280, 720), (12, 2)).tolist():
        cv2.ellipse(image, (x, y), (120, 60), 0, 0, 360, (76, 54, 36), -1)
    cores = fresh_perceiver().text.detector.cores(hud(image))
    assert len(cores) == len(HUD)
    assert texts(look(image)) == HUD


def test_words_among_much_scenery_are_read():
    image = blank(900, 600, (30, 12, 10))
    for x, y in np.random.default_rng(0).integers(0, (900, 600), (2500, 2)).tolist():
        cv2.circle(image, (x, y), 1, (170, 160, 150), -1)
    assert texts(look(hud(image))) == HUD


@pytest.mark.parametrize(
    ("stroke", "wanted"), [(Box(0, 0, 2, 14), "Convoy I"), (Box(0, -4, 2, 20), "Convoy")]
)
def test_a_line_takes_in_a_last_numeral_but_not_a_caret(stroke, wanted):
    image = blank()
    word = write(image, "Convoy", 40, 100, 20)
    stroke.shift(word.x1 + 8, word.y0).crop(image)[:] = 245
    core = word.grow(-2, -4)
    assert [label.text for label in fresh_perceiver().text._read_line(image, core, Box.of(image)).labels] == [
        wanted
    ]


def test_a_row_of_a_board_is_cut_at_its_lines():
    image = blank(400, 120, (220, 220, 220))
    for index, digit in enumerate("112222"):
        image[:, 40 + 44 * index] = 150
        write(image, digit, 48 + 44 * index, 30, 48, (0, 100, 0))
    reading = LineReading("112222", tuple(62.0 + 44 * index for index in range(6)), (1.0,) * 6)
    labels = split_line(image, Box(54, 43, 294, 77), reading, Box.of(image))
    assert [label.text for label in labels] == list("112222")


def test_a_missing_model_names_the_package_that_holds_it():
    with pytest.raises(ModelError, match=r'pip install .* "rapidocr[^"]*"$'):
        _find("absent.onnx")
