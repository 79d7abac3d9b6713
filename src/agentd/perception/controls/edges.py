"""Shapes in a picture. Interfaces are drawn with straight edges and calm surfaces; world art seldom is."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image

MAX_PIXELS = 1920 * 1200
"""Larger pictures are scaled down by a whole factor first."""
_STEP = 9
_STRAIGHT_RUN = 7
_LEAST_SIDE = 7
_SIDE_SHARE = 0.85
_CORNER = 0.15
_BLOB_STEP = 24
_LARGEST_BLOB = 0.15
_CALM_RING = 5
_CALM = 0.05
_LEAST_DETAIL = 0.1
_WORTH_NARROWING = 0.8

_Columns = NDArray[np.int32]


class Edges:
    """A pixel is an edge when it differs from the one above it, or from the one on its left."""

    def __init__(self, grey: Image) -> None:
        self.grey = grey
        shifted = cv2.copyMakeBorder(grey, 1, 0, 1, 0, cv2.BORDER_REPLICATE)
        self.level, down = _edges(grey, np.asarray(shifted[:-1, 1:]), (1, _STRAIGHT_RUN))
        self.upright, across = _edges(grey, np.asarray(shifted[1:, :-1]), (_STRAIGHT_RUN, 1))
        steps = cv2.max(down, across)
        self._any, self._strong = _above(steps, _STEP), _above(steps, _BLOB_STEP)
        self._strong_sums = cv2.integral(self._strong)

    def rectangles(self) -> list[Box]:
        """Boxes with four straight sides: plain faces, which may have round corners, and framed pictures."""
        frames = cv2.dilate(self.level | self.upright, np.ones((2, 2), np.uint8), anchor=(0, 0))
        faces = _components(1 - self._any, 4) + np.array([-1, -1, 0, 0], np.int32)
        framed = _components(1 - np.asarray(frames), 4) + np.array([-1, -1, 1, 1], np.int32)
        x0, y0, x1, y1 = np.concatenate([faces, framed]).T
        dx, dy = ((x1 - x0) * _CORNER).astype(np.int32) + 1, ((y1 - y0) * _CORNER).astype(np.int32) + 1
        dx = np.maximum(dx, np.minimum((y1 - y0) // 2, (x1 - x0) // 4))
        level = cv2.integral(cv2.dilate(self.level, np.ones((3, 1), np.uint8)))
        upright = cv2.integral(cv2.dilate(self.upright, np.ones((1, 3), np.uint8)))
        sides = [_share(level, x0 + dx, y, x1 - dx, y + 1) for y in (y0, y1)]
        sides += [_share(upright, x, y0 + dy, x + 1, y1 - dy) for x in (x0, x1)]
        return _boxes(np.stack([x0, y0, x1, y1], 1)[np.min(sides, axis=0) >= _SIDE_SHARE])

    def blobs(self, without: list[Box]) -> list[Box]:
        """Small figures that stand alone on a calm surface."""
        strong, rough = self._strong.copy(), self._any & ~(self.level | self.upright)
        for box in without:
            box.crop(strong)[:] = box.crop(rough)[:] = 0
        joined = np.asarray(cv2.dilate(strong, np.ones((3, 3), np.uint8)))
        found = _components(joined, 8) + np.array([1, 1, -2, -2], np.int32)
        x0, y0, x1, y1 = found.T
        sums, ring = cv2.integral(rough), _CALM_RING + 1
        inside = _sum(sums, x0 - 1, y0 - 1, x1 + 2, y1 + 2)
        around = _sum(sums, x0 - ring, y0 - ring, x1 + ring + 1, y1 + ring + 1) - inside
        calm = around <= _CALM * 2 * _CALM_RING * (x1 - x0 + y1 - y0 + 2 * ring)
        # A crack or a stray line fills little of its box.
        calm &= _share(self._strong_sums, x0, y0, x1 + 1, y1 + 1) >= _LEAST_DETAIL
        longer, shorter = np.maximum(x1 - x0, y1 - y0), np.minimum(x1 - x0, y1 - y0)
        small = longer <= max(64, _LARGEST_BLOB * min(self.grey.shape))
        return _boxes(
            found[
                calm
                & small
                & (longer >= _LEAST_SIDE)
                & (shorter >= _LEAST_SIDE // 2)
                & (longer <= 3 * shorter)
            ]
        )

    def busyness(self, box: Box) -> float:
        """The share of the box's pixels that lie on a strong edge."""
        x0, y0, x1, y1 = box.intersect(Box.of(self.grey))
        sums = self._strong_sums
        return (
            float(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]) / box.area if box.area else 0.0
        )


def _above(values: cv2.typing.MatLike, limit: int) -> Image:
    return np.asarray(cv2.threshold(values, limit, 1, cv2.THRESH_BINARY)[1])


def _edges(grey: Image, neighbour: Image, run: tuple[int, int]) -> tuple[Image, Image]:
    """The straight edges, along which the same side stays the lighter; and the size of every step."""
    rise, fall = cv2.subtract(grey, neighbour), cv2.subtract(neighbour, grey)
    kernel = np.ones(run, np.uint8)
    straight = [cv2.morphologyEx(_above(step, _STEP), cv2.MORPH_OPEN, kernel) for step in (rise, fall)]
    return np.asarray(cv2.bitwise_or(*straight)), np.asarray(cv2.max(rise, fall))


def _components(mask: cv2.typing.MatLike, connectivity: int) -> _Columns:
    """Leaves out each row or column that repeats the one before, as most of a menu's do."""
    rows = _starts((mask[1:] != mask[:-1]).any(axis=1))
    short = mask[rows[:-1]]
    columns = _starts((short[:, 1:] != short[:, :-1]).any(axis=0))
    small = short if len(columns) > _WORTH_NARROWING * short.shape[1] else short.take(columns[:-1], axis=1)
    columns = np.arange(short.shape[1] + 1) if small is short else columns
    x, y, width, height = cv2.connectedComponentsWithStats(small, connectivity=connectivity)[2][1:, :4].T
    boxes = np.stack([columns[x], rows[y], columns[x + width], rows[y + height]], 1).astype(np.int32)
    return np.asarray(boxes[(boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= _LEAST_SIDE - 1])


def _starts(differs: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Where each run of like lines begins, and where the last one ends."""
    return np.flatnonzero(np.concatenate([[True], differs, [True]]))


def _sum(sums: cv2.typing.MatLike, x0: _Columns, y0: _Columns, x1: _Columns, y1: _Columns) -> _Columns:
    x0, x1 = np.clip([x0, x1], 0, sums.shape[1] - 1)
    y0, y1 = np.clip([y0, y1], 0, sums.shape[0] - 1)
    return np.asarray(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0])


def _share(
    sums: cv2.typing.MatLike, x0: _Columns, y0: _Columns, x1: _Columns, y1: _Columns
) -> NDArray[np.float64]:
    return np.asarray(_sum(sums, x0, y0, x1, y1) / np.maximum(1, (x1 - x0) * (y1 - y0)))


def _boxes(rows: _Columns) -> list[Box]:
    return [Box(*row) for row in rows.tolist()]
