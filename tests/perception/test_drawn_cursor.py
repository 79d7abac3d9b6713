"""A cursor that the game draws, found by how it follows the mouse."""

import cv2
import numpy as np
import pytest

from agentd.perception.controls.cursor import find_cursor
from agentd.perception.geometry import Box, Point
from tests.perception.pictures import WHITE, texture

MOTION = Point(32, 16)


def arrow(image, x, y):
    cv2.fillPoly(image, [np.array([(x, y), (x, y + 20), (x + 14, y + 15)])], WHITE)


def cross(image, x, y):
    cv2.drawMarker(image, (x, y), WHITE, cv2.MARKER_CROSS, 21, 3)


def paddle(image, x, _):
    Box(x, 240, x + 60, 250).crop(image)[:] = WHITE


def pictures(draw, gain, drift=0):
    frames = [np.roll(texture(), drift * number, axis=1) for number in range(4)]
    for number, frame in enumerate(frames):
        draw(frame, *(round(100 + gain * step * (number > 1)) for step in MOTION))
    return frames[:2], frames[2:]


@pytest.mark.parametrize("draw", [arrow, cross])
@pytest.mark.parametrize(("gain", "drift"), [(1, 0), (0.5, 0), (2.5, 3)])
def test_its_point_and_its_gain_are_found(draw, gain, drift):
    sighting = find_cursor(*pictures(draw, gain, drift), MOTION)
    assert sighting.tip.distance(Point(round(100 + 32 * gain), round(100 + 16 * gain))) <= 3
    assert sighting.gain == gain


def test_neither_a_paddle_nor_a_view_that_pans_is_one():
    assert find_cursor(*pictures(paddle, 1), MOTION) is None
    panned = np.roll(texture(), (16, 32), axis=(0, 1))
    assert find_cursor([texture()] * 2, [panned] * 2, MOTION) is None
