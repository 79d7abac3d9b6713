"""What differs between two frames."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image

TILE = 8
THRESHOLD = 12
"""Above dithering and video noise, below a faint hover highlight."""


def changed_tiles(before: Image, after: Image, threshold: int = THRESHOLD) -> NDArray[np.bool_]:
    """Rows x columns of tiles, true where any channel of any pixel differs by more than the threshold.

    Every tile has changed when the sizes differ.
    """
    height, width = after.shape[:2]
    shape = (-(-height // TILE), -(-width // TILE))
    if before.shape != after.shape:
        return np.ones(shape, np.bool_)
    if before is after or not after.size or cv2.norm(before, after, cv2.NORM_INF) <= threshold:
        return np.zeros(shape, np.bool_)
    difference = cv2.absdiff(before, after).reshape(height, -1)
    whole, row_length = height // TILE, difference.shape[1]
    tile_length = TILE * row_length // width
    # Rows first: numpy vectorises that direction, and it leaves an eighth of the data.
    bands = np.zeros((shape[0], shape[1] * tile_length), np.uint8)
    bands[:whole, :row_length] = difference[: whole * TILE].reshape(whole, TILE, row_length).max(axis=1)
    if whole < shape[0]:
        bands[whole, :row_length] = difference[whole * TILE :].max(axis=0)
    # A tile's row of booleans is a whole number of 64-bit words.
    words = (bands > threshold).view(np.uint64).reshape(*shape, -1)
    return np.bitwise_or.reduce(words, axis=2) != 0  # type: ignore[no-any-return]


def touches(tiles: NDArray[np.bool_], box: Box) -> bool:
    """Whether a changed tile lies under the box."""
    return bool(_in_tiles(box).crop(tiles).any())


def tiles_under(boxes: Iterable[Box], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    tiles = np.zeros(shape, np.bool_)
    for box in boxes:
        _in_tiles(box).crop(tiles)[:] = True
    return tiles


def _in_tiles(box: Box) -> Box:
    return Box(box.x0 // TILE, box.y0 // TILE, -(-box.x1 // TILE), -(-box.y1 // TILE))


def changed_boxes(tiles: NDArray[np.bool_]) -> list[Box]:
    """The bounds, in pixels, of each connected patch of changed tiles."""
    stats = cv2.connectedComponentsWithStats(tiles.astype(np.uint8))[2][1:, :4] * TILE
    return [Box(x, y, x + width, y + height) for x, y, width, height in stats.tolist()]


def merge_boxes(boxes: list[Box], slack: int) -> list[Box]:
    """Joins boxes that overlap, or whose union adds no more than `slack` pixels."""
    done: list[Box] = []
    for box in boxes:
        while other := next((other for other in done if _belong_together(box, other, slack)), None):
            done.remove(other)
            box = box.union(other)
        done.append(box)
    return done


def _belong_together(a: Box, b: Box, slack: int) -> bool:
    return a.shared(b) > 0 or a.union(b).area <= a.area + b.area + slack
