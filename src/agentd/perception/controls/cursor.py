"""Finds a cursor that the game draws: the one small figure that has gone the way that the mouse went."""

from typing import NamedTuple

import cv2
import numpy as np

from agentd.perception.geometry import Image, Point
from agentd.perception.motion import Mask, difference

_CHANGED, _SAME = 24, 3
_LEAST_GAIN, _MOST_GAIN = 0.3, 4.0
_FEWEST_PIXELS, _MOST_PIXELS = 25, 40_000
_LARGEST_PX = 110
_SYMMETRY = 0.7


class Sighting(NamedTuple):
    tip: Point
    gain: float
    """How far it has gone for each pixel of the mouse's."""


def find_cursor(before: list[Image], after: list[Image], motion: Point) -> Sighting | None:
    """Each side of the motion has two pictures, so that what moves by itself can be left out."""
    old, new = before[-1], after[-1]
    if any(picture.shape != new.shape for picture in (*before, *after)):
        return None
    changed = difference(old, new) > _CHANGED
    left, came = (changed & (difference(pair[0], pair[-1]) <= _SAME) for pair in (before, after))
    ys, xs = np.nonzero(came)
    if not _FEWEST_PIXELS <= len(xs) <= _MOST_PIXELS:
        return None
    colours = new[ys, xs].astype(np.int16)

    def matches(shift: Point) -> Mask:
        y, x = np.clip(ys - shift.y, 0, len(old) - 1), np.clip(xs - shift.x, 0, old.shape[1] - 1)
        found = left[y, x]
        found[found] = np.abs(old[y[found], x[found]] - colours[found]).max(axis=1) <= _SAME
        return np.asarray(found)

    shift = max(_shifts(motion), key=lambda shift: np.count_nonzero(matches(shift)))
    figure = np.zeros(changed.shape, np.uint8)
    figure[ys, xs] = matches(shift)
    tip = _tip(figure)
    return Sighting(tip, shift.x / motion.x) if tip else None


def _shifts(motion: Point) -> list[Point]:
    """The mouse moves further across than down. A game rounds its cursor's place."""
    widths = range(round(_LEAST_GAIN * abs(motion.x)), round(_MOST_GAIN * abs(motion.x)) + 1)
    across = [width if motion.x > 0 else -width for width in widths]
    return [Point(x, round(x * motion.y / motion.x) + slip) for x in across for slip in (0, -1, 1)]


def _tip(figure: Image) -> Point | None:
    _, patches = cv2.connectedComponents(cv2.dilate(figure, np.ones((15, 15), np.uint8)))
    sizes = np.bincount(np.asarray(patches, np.intp)[figure > 0], minlength=1)
    largest = ((patches == sizes.argmax()) & (figure > 0)).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(largest)
    if sizes.max() < max(_FEWEST_PIXELS, 0.6 * sizes.sum()) or max(width, height) > _LARGEST_PX:
        return None
    shape = largest[y : y + height, x : x + width]
    # A cross or a ring points with its middle; an arrow or a hand with its upper left.
    if all((shape & np.flip(shape, axis)).sum() >= _SYMMETRY * shape.sum() for axis in (0, 1)):
        return Point(x + width // 2, y + height // 2)
    down, across = min(np.argwhere(shape).tolist(), key=lambda place: 2 * place[0] + place[1])
    return Point(x + across, y + down)
