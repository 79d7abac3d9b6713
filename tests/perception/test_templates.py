import cv2
import numpy as np
import pytest

from agentd.perception.geometry import Box, Point
from agentd.perception.templates import Template
from tests.perception.pictures import GREY, blank, texture, write

YELLOW, AT = (30, 220, 250), Point(150, 80)


def sprite(points=5, outline=None):
    """A star with smooth edges, in BGRA."""
    turns = np.arange(2 * points) * np.pi / points
    reach = np.resize([94, 45], 2 * points)
    corners = np.int32([96 + reach * np.sin(turns), 96 - reach * np.cos(turns)]).T
    large = np.full((192, 192, 4), (*(outline or YELLOW), 0), np.uint8)
    cv2.fillPoly(large, [corners], (*YELLOW, 255))
    if outline:
        cv2.polylines(large, [corners], True, (*outline, 255), 10)
    return cv2.resize(large, (48, 48), interpolation=cv2.INTER_AREA)


def template_of(picture):
    return Template(picture[..., :3].copy(), picture[..., 3].copy())


def showing(picture, ground, scale=1, at=AT):
    picture = cv2.resize(picture, None, fx=scale, fy=scale)
    under, alpha = Box.of(picture).shift(*at).crop(ground), picture[..., 3:] / 255
    under[:] = picture[..., :3] * alpha + under * (1 - alpha)
    return ground


def test_a_template_is_found_where_it_is_and_nowhere_else():
    image = texture()
    cut = image[40:70, 50:90].copy()
    assert Template(cut).find(image) == Template(cut).find(image + 4) == Box(50, 40, 90, 70)
    assert Template(cut).search(texture(seed=1)) is None
    assert Template(cut[..., ::-1].copy()).search(image) is None
    assert Template(image).search(cut) is None


def test_a_flat_template_needs_its_own_colour_and_its_own_size():
    red = blank(8, 8, (0, 0, 200))
    assert Template(red).search(blank(colour=(0, 0, 203)))
    assert not Template(red).search(blank(colour=(0, 200, 0)))
    assert Template(blank(8, 8, (0, 0, 0))).search(blank(colour=(0, 0, 0)))
    half_a_bar = blank()
    half_a_bar[20:40, 20:80] = (0, 0, 200)
    assert not Template(blank(100, 20, (0, 0, 200))).search(half_a_bar)


@pytest.mark.parametrize("outline", [None, (20, 40, 110)])
@pytest.mark.parametrize("scale", [0.5, 0.7, 1, 1.35, 2])
def test_a_sprite_is_found_on_any_ground_at_any_size_and_then_quickly(outline, scale):
    star = sprite(outline=outline)
    template = template_of(star)
    box = template.search(showing(star, texture(), scale))
    assert box.centre.distance(Point(AT.x + 24 * scale, AT.y + 22 * scale)) < 3
    assert template.scale == pytest.approx(scale, rel=0.07)
    moved = template.find(showing(star, blank(colour=(200, 90, 30)), scale, Point(AT.x + 101, AT.y - 33)))
    assert moved.centre.distance(box.shift(101, -33).centre) < 2


@pytest.mark.parametrize("outline", [None, (20, 40, 110)])
def test_a_sprites_colour_or_a_similar_shape_is_no_match(outline):
    ground = texture()
    cv2.circle(ground, (380, 130), 60, YELLOW, cv2.FILLED)
    assert not template_of(sprite(outline=outline)).search(showing(sprite(7, outline), ground, 1.3))


@pytest.mark.parametrize("scale", [0.75, 1.5])
def test_a_resized_button_with_another_digit_is_no_match(scale):
    def screen(words):
        image = blank()
        image[100:140, 100:260] = GREY
        write(image, words, 112, 108, 22)
        return image

    template = Template(screen("Load game 1")[94:146, 94:266].copy())
    for words, matches in (("Load game 2", False), ("Load game 1", True)):
        assert bool(template.search(cv2.resize(screen(words), None, fx=scale, fy=scale))) == matches


def test_a_copy_that_is_to_be_avoided_gives_way_to_another():
    star = sprite()
    image, template = showing(star, showing(star, texture()), 1.5, Point(300, 150)), template_of(star)
    first = template.search(image)
    second = template.search(image, [first])
    assert (first.x0 // 100, second.x0 // 100) == (1, 3)
    assert template.search(image, [first, second]) is None


def test_of_many_look_alikes_the_exact_copy_is_chosen():
    image, tile = blank(), texture(42, 42)
    boxes = [Box.of(tile).shift(x, y) for x in range(0, 430, 48) for y in range(0, 220, 48)]
    boxes.append(odd_one := boxes.pop(22).shift(3, 3))
    for box in boxes:
        box.crop(image)[:] = tile
    odd_one.crop(image)[20:22, 20:23] = 255
    assert Template(odd_one.crop(image).copy()).search(image) == odd_one
