"""Labels that are spaced out, stacked or turned, and numbers in pixel fonts."""

import numpy as np
import pytest

from agentd.perception.geometry import Box
from agentd.perception.observation import Frame
from tests.perception.pictures import DARK, WHITE, blank, fresh_perceiver, look, panel, texts, write

GLYPHS = {
    "0": "111 101 101 101 111",
    "1": "010 110 010 010 111",
    "4": "101 101 111 001 001",
    "7": "111 001 001 001 001",
    "8": "111 101 111 101 111",
    "/": "001 001 010 100 100",
}


def spread(image, word, x, y, dx=0, dy=0):
    for number, letter in enumerate(word):
        write(image, letter, x + number * dx, y + number * dy, 24)


def test_spaced_stacked_and_turned_labels_are_read_whole():
    image = blank(520, 270)
    spread(image, "NEW MAP", 20, 20, dx=36)
    spread(image, "CREW", 30, 100, dy=30)
    for x, word, turns in ((380, "Harbour", 1), (450, "TRADE", -1)):
        write(strip := blank(120, 40), word, 5, 5, 24)
        image[100:220, x : x + 40] = np.rot90(strip, turns)
    seen = look(image)
    assert sorted(texts(seen)) == ["CREW", "Harbour", "NEW MAP", "TRADE"]

    write(image := image.copy(), "Gold", 150, 200)
    perceiver = fresh_perceiver()
    perceiver.observe(seen.frame)
    assert sorted(texts(perceiver.observe(Frame.of(image)))) == sorted([*texts(seen), "Gold"])


def test_letters_that_are_things_of_their_own_stay_apart():
    image = blank(520, 270)
    spread(image, "ABCDE", 20, 15, dx=40)
    for number, letter in enumerate("RAFT"):
        panel(image, Box(300, 12, 340, 52).shift(46 * number, 0))
        write(image, letter, 312 + 46 * number, 17, 24)
    for number, (action, key) in enumerate({"Map": "M", "Attack": "A", "Talk": "T", "Enter": "E"}.items()):
        write(image, action, 20, 110 + 32 * number, 24)
        write(image, key, 220, 110 + 32 * number, 24)
    words = [text for text in texts(look(image)) if len(text) > 1 and " " not in text]
    assert sorted(words) == ["Attack", "Enter", "Map", "Talk"]


def pixel_line(text, scale):
    glyphs = [np.array([list(row + "0") for row in GLYPHS[sign].split()]) == "1" for sign in text]
    ink = np.pad(np.hstack(glyphs), 3).repeat(scale[1], 0).repeat(scale[0], 1)
    return np.where(ink[..., None], WHITE, DARK).astype(np.uint8)


@pytest.mark.parametrize("scale", [(1, 1), (3, 3), (8, 4)])
@pytest.mark.parametrize("text", ["0", "7", "808", "4/4", "1170/4100"])
def test_a_number_in_a_pixel_font(text, scale):
    assert fresh_perceiver().read_line(pixel_line(text, scale)) == text


def test_a_pixel_number_in_two_colours_is_not_cut_short():
    image = pixel_line("1741", (3, 3))
    image[:, :33][(image[:, :33] == WHITE).all(axis=2)] = (60, 60, 230)
    assert fresh_perceiver().read_line(image) == "1741"


def test_tabs_with_short_strokes_between_them_are_told_apart():
    image, x, tabs = blank(520, 60), 10, ["Video", "Key Bindings", "Audio"]
    for tab in tabs:
        x = write(image, tab, x, 18).x1 + 17
        image[22:38, x - 9] = 140 * (tab != tabs[-1]) or DARK
    assert sorted(texts(look(image))) == sorted(tabs)
