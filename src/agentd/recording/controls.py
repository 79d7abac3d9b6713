"""Says which control a click was meant for. People click anywhere on a row or a button."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from agentd.grounding.ranking import layout
from agentd.grounding.ranking.vocabulary import Relation
from agentd.perception.change import changed_tiles, touches
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Kind, Mark, Observation

_SHORTCUT = re.compile(r"(ctrl|shift|alt) ?\+|([a-z]|f\d\d?)$", re.IGNORECASE)
_LARGEST_CONTROL = 0.1
"""Of the window. In anything larger it matters where the click goes."""
_ROW_LINES = 25
_EDGE_LEVELS, _SMOOTH_LEVELS = 12, 2
_LARGEST_TILE, _FILLED, _TILE_MARKS = 0.2, 0.7, 2


def control_at(point: Point, seen: Observation) -> Mark | None:
    """The mark that a click there is meant for. A row or a large button is known by its label."""
    marks = [
        m for m in seen.marks_at(point) if m.text or m.box.area < _LARGEST_CONTROL * seen.frame.window.area
    ]
    if marks and marks[0].text and not any(map(str.isalnum, marks[0].text)):
        return _label_of_tile(Point(marks[0].box.x0 - 2, point.y), seen) or marks[0]
    if marks and (marks[0].text or marks[0].kind is not Kind.ICON):
        return _entry_of(marks[0], seen)
    if marks:
        inside = [label for label in seen.labels if label.box.share_inside(marks[0].box) > 0.9]
        return marks[1] if marks[1:] and marks[1].text else next(iter(inside), marks[0])
    near = sorted(seen.labels, key=lambda mark: mark.box.gap_x(_spot(point)) + mark.box.gap_y(_spot(point)))
    in_row = (_entry_of(mark, seen) for mark in near if _shares_ground(point, mark, seen))
    return _label_of_tile(point, seen) or next(in_row, None)


def lit_label(point: Point, readings: Sequence[Observation]) -> Mark | None:
    """On a patterned ground, a row is known by its caption and its value lighting up as the pointer comes."""
    far, near = readings[0], readings[-1]
    changed = changed_tiles(far.frame.pixels, near.frame.pixels)
    lit = [label for label in far.labels if touches(changed, label.box)]
    if len(lit) > len(far.labels) / 2:  # the whole picture moves
        return None
    row = sorted((label for label in lit if _is_level(point, label.box)), key=lambda label: label.box.x0)
    # A counter that ticks at the same height would be on one side only.
    return row[0] if row and row[0].box.x1 <= point.x < row[-1].box.x0 else None


def _label_of_tile(point: Point, seen: Observation) -> Mark | None:
    """A button too large to be found as one is a smooth rectangle with a label or two on it."""
    pixels, levels = seen.frame.pixels, (_SMOOTH_LEVELS,) * 3
    if not Box.of(pixels).contains(point):
        return None
    mask = np.zeros((pixels.shape[0] + 2, pixels.shape[1] + 2), np.uint8)
    area, _, _, (x, y, width, height) = cv2.floodFill(
        pixels, mask, point, (0,), levels, levels, 4 | cv2.FLOODFILL_MASK_ONLY
    )
    tile = Box(x, y, x + width, y + height)
    inside = [mark for mark in seen.marks if tile.contains(mark.box.centre)]
    fits = _FILLED * tile.area < area < _LARGEST_TILE * seen.frame.window.area and len(inside) <= _TILE_MARKS
    labels = [mark for mark in inside if fits and mark.kind is Kind.TEXT and mark.box.share_inside(tile) == 1]
    return max(labels, key=lambda mark: sum(map(str.isalpha, mark.text)), default=None)


def _entry_of(mark: Mark, seen: Observation) -> Mark:
    """A menu's row ends in its shortcut, which says less than its words."""
    entry = layout.nearest(seen.labels, Relation.LEFT, [mark]) if _SHORTCUT.match(mark.text) else None
    before = Point(mark.box.x0 - 2, mark.box.centre.y)
    return entry if entry and _shares_ground(before, entry, seen) else mark


def _shares_ground(point: Point, label: Mark, seen: Observation) -> bool:
    """The point is level with the label, and no outline or other mark lies between them."""
    box = label.box
    if label.is_outlined or not _is_level(point, box):
        return False
    left, right = (box.x1 + 2, point.x) if point.x > box.centre.x else (point.x, box.x0 - 2)
    between = Box(left, box.y0, right, box.y1).crop(seen.frame.pixels).astype(np.int16)
    edges = np.abs(np.diff(between, axis=1)).max(axis=2).mean(axis=0) if between.size else ()
    return all(edge < _EDGE_LEVELS for edge in edges)


def _is_level(point: Point, box: Box) -> bool:
    return box.gap_y(_spot(point)) <= box.height / 3 and box.gap_x(_spot(point)) <= _ROW_LINES * box.height


def _spot(point: Point) -> Box:
    return Box(*point, point.x + 1, point.y + 1)
