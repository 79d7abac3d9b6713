"""Lists of separate entries that go on out of view, and the gaps by which they can be dragged.

A drag never begins on an entry, since many games act when the button goes down.
"""

import itertools
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Mark, Observation
from agentd.perception.text.ink import background, distance

_FEWEST = 3
_SAME_COLOUR = 8
_LEAST_GAP_PX, _SLACK_PX, _INSIDE_PX = 6, 6, 5
_MOST_LABELS = 80
_REACH_PX = 500


class Strip(NamedTuple):
    sideways: bool
    area: Box
    grips: list[Point]
    """The middle of each gap between two entries, in order."""
    is_cut_off: bool


def find_strips(seen: Observation) -> list[Strip]:
    """The longest comes first."""
    pixels, window = seen.frame.pixels, seen.frame.window
    entries = list({_surface(pixels, mark) for mark in seen.labels[:_MOST_LABELS]})
    strips = []
    for sideways in (False, True):
        # A row is a column of the mirrored picture.
        boxes = sorted((_turned(box, sideways) for box in entries), key=lambda box: box.y0)
        picture = pixels.transpose(1, 0, 2) if sideways else pixels
        for column in _columns(boxes):
            gaps = [Box(a.x0, a.y1, a.x1, b.y0) for a, b in itertools.pairwise(column)]
            grips = [_turned(gap, sideways).centre for gap in gaps]
            if not any(map(seen.marks_at, grips)):
                area = _turned(column[0].union(column[-1]), sideways)
                strips.append(
                    Strip(sideways, area, grips, _goes_on(picture, column, _turned(window, sideways)))
                )
    return sorted(strips, key=lambda strip: -len(strip.grips))


def _turned(box: Box, sideways: bool) -> Box:
    return Box(box.y0, box.x0, box.y1, box.x1) if sideways else box


def _surface(pixels: Image, mark: Mark) -> Box:
    """The button or card that the label lies on. For a bare label it is the page."""
    area = mark.box.grow(_REACH_PX).intersect(Box.of(pixels))
    plain = distance(area.crop(pixels), background(mark.box.grow(2).crop(pixels))) <= _SAME_COLOUR
    _, patches, stats, _ = cv2.connectedComponentsWithStats(plain.view(np.uint8), connectivity=4)
    under = mark.box.shift(-area.x0, -area.y0).grow(2).crop(np.asarray(patches, np.intp))
    if not under.any():
        return mark.box
    x, y, width, height, _ = stats[np.bincount(under[under > 0]).argmax()].tolist()
    return Box(x, y, x + width, y + height).shift(area.x0, area.y0).union(mark.box)


def _columns(boxes: Sequence[Box]) -> list[list[Box]]:
    columns: list[list[Box]] = []
    for box in boxes:
        if column := next((column for column in columns if _is_next(column[-1], box)), None):
            column.append(box)
        else:
            columns.append([box])
    return [column for column in columns if len(column) >= _FEWEST]


def _is_next(above: Box, below: Box) -> bool:
    is_aligned = max(abs(above.x0 - below.x0), abs(above.x1 - below.x1)) <= _SLACK_PX
    return is_aligned and _LEAST_GAP_PX <= below.y0 - above.y1 <= max(above.height, below.height)


def _goes_on(picture: Image, column: list[Box], window: Box) -> bool:
    """Whether an entry at either end is cut, or the next one has begun, or would lie outside the window."""
    usual, first, last = median(box.height for box in column), column[0], column[-1]
    gap = round(median(b.y0 - a.y1 for a, b in itertools.pairwise(column)))
    if min(first.height, last.height) < usual - _SLACK_PX or last.y1 + gap + _INSIDE_PX >= window.y1:
        return True

    def colour(y: int) -> Image:
        return np.array([[background(picture[y, first.x0 : first.x1])]], np.uint8)

    edges = (
        (last.y1 + gap + _INSIDE_PX, last.y0 + _INSIDE_PX),
        (first.y0 - gap - _INSIDE_PX, first.y1 - _INSIDE_PX),
    )
    return any(y >= 0 and distance(colour(y), colour(own)).item() <= _SAME_COLOUR for y, own in edges)
