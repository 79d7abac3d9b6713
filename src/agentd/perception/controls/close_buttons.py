"""A window's close button: a diagonal cross in a top corner."""

from functools import lru_cache

import cv2
import numpy as np

from agentd.perception.controls.edges import Edges
from agentd.perception.geometry import Box, Image

_SMALLEST, _LARGEST = 5, 64
_LEAST_CONTRAST = 30
_CORNER_REACH = 3.0
_LINE_SHARE = 0.85
_REMEMBERED = 1024


def is_close_button(edges: Edges, box: Box) -> bool:
    """The box holds the cross alone, or the cross with a frame or a disc round it."""
    if not (_SMALLEST <= box.height <= _LARGEST and box.height / 2 <= box.width <= 2.5 * box.height):
        return False
    return has_cross(edges.grey, box) and _in_top_corner(edges, box)


def has_cross(grey: Image, box: Box) -> bool:
    side = min(box.width, box.height)
    patches = (box.grow(-inset).crop(grey) for inset in dict.fromkeys((-2, 1, 2, round(0.18 * side))))
    return any(_holds_cross(patch.tobytes(), patch.shape) for patch in patches)


@lru_cache(_REMEMBERED)  # a board has many squares, and most stay as they are
def _holds_cross(pixels: bytes, shape: tuple[int, ...]) -> bool:
    patch = np.frombuffer(pixels, np.uint8).reshape(shape)
    if min(patch.shape) < _SMALLEST:
        return False
    rim = np.sort(np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]]))
    strength = np.abs(patch.astype(np.int16) - rim[len(rim) // 2])
    if strength.max() < _LEAST_CONTRAST:
        return False
    inked = strength > 0.45 * strength.max()
    x, y, width, height = cv2.boundingRect(inked.astype(np.uint8))
    if min(width, height) < _SMALLEST or max(width, height) > 1.45 * min(width, height):
        return False
    ink = inked[y : y + height, x : x + width]
    # Both run from 0 in the middle to 1 at the sides, so the diagonals are where they are equal.
    down = np.abs(2 * np.arange(height)[:, None] + 1 - height) / height
    across = np.abs(2 * np.arange(width)[None, :] + 1 - width) / width
    off = np.abs(down - across)
    on_diagonals = (off < 0.12) & (np.maximum(down, across) < 0.85)
    return bool(on_diagonals.any() and ink[on_diagonals].mean() > 0.9 and ink[off > 0.62].mean() < 0.08)


def _in_top_corner(edges: Edges, box: Box) -> bool:
    """A long edge above it and a long edge beside it, which tells it from a ticked box or a game piece."""
    size = max(box.height, 12)
    reach, whole = round(_CORNER_REACH * size), Box.of(edges.grey)
    for inward in (-1, 1):
        x0, x1 = sorted((box.centre.x, box.centre.x + inward * 4 * size))
        top = Box(x0, box.y0 - reach, x1, box.y0 + 3)
        x0, x1 = (box.x0 - reach, box.x0 + 3) if inward > 0 else (box.x1 - 2, box.x1 + reach)
        side = Box(x0, box.y0, x1, box.y0 + round(2.5 * size))
        under_edge = top.y0 < 0 or _has_line(top.crop(edges.level))
        if under_edge and (x0 < 0 or x1 > whole.x1 or _has_line(side.crop(edges.upright).T)):
            return True
    return False


def _has_line(edges: Image) -> bool:
    return bool(edges.size and edges.mean(axis=1).max() >= _LINE_SHARE)
