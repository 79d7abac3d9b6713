"""Sees a masked field fill up. Its dots are seldom read as text, so this goes by the pixels."""

import cv2
import numpy as np

from agentd.perception.change import changed_boxes, changed_tiles
from agentd.perception.geometry import Box, Image
from agentd.perception.motion import difference
from agentd.perception.observation import Observation

_LINE_SHARE = 0.1
"""Of the window's height."""
_CHANGED, _SMOOTH = 24, 3
_GAP_PX = 15
"""Dots this near to each other are one row."""
_FEWEST_PX = 3
_FIELD_SHAPE = 3
"""A field is at least so many times as wide as it is high."""


def one_line_changed(before: Observation, after: Observation) -> bool:
    boxes = changed_boxes(changed_tiles(before.frame.pixels, after.frame.pixels))
    height = max((box.y1 for box in boxes), default=0) - min((box.y0 for box in boxes), default=0)
    return 0 < height <= _LINE_SHARE * after.frame.window.height


def dots_came(before: Observation, after: Observation) -> bool:
    """Something small has appeared in a field, whatever moves around that, or alone on an empty line."""
    old, new = before.frame.pixels, after.frame.pixels
    if old.shape != new.shape:
        return False
    line = round(_LINE_SHARE * after.frame.window.height)
    patches = [
        patch
        for patch in _patches(old, new)
        if _FEWEST_PX <= patch.height <= line and not (_has_words(patch, before) and _has_words(patch, after))
    ]
    if patches and one_line_changed(before, after) and all(_is_bare(patch, old) for patch in patches):
        return True
    return any(_is_in_field(patch, new, line) for patch in patches)


def _patches(old: Image, new: Image) -> list[Box]:
    changed = (difference(old, new) > _CHANGED).view(np.uint8)
    joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((1, _GAP_PX), np.uint8))
    stats = cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
    return [Box(x, y, x + width, y + height) for x, y, width, height, _ in stats]


def _has_words(patch: Box, seen: Observation) -> bool:
    """If it has them both times, it is a counter or the like."""
    return any(mark.box.intersect(patch).area and any(map(str.isalnum, mark.text)) for mark in seen.labels)


def _is_in_field(patch: Box, pixels: Image, line: int) -> bool:
    """The even ground after it is as high as a line, and higher than it, which a bar's is not."""
    top, x = max(0, patch.y0 - line), patch.x1 + _FEWEST_PX
    if x >= pixels.shape[1]:
        return False
    band, levels = pixels[top : patch.y1 + line], (_SMOOTH,) * 3
    mask = np.zeros((band.shape[0] + 2, band.shape[1] + 2), np.uint8)
    flags = 4 | cv2.FLOODFILL_MASK_ONLY
    _, y, width, height = cv2.floodFill(band, mask, (x, patch.centre.y - top), (0,), levels, levels, flags)[3]
    is_closed = y > 0 and y + height < len(band)
    return bool(is_closed and patch.height < height <= line and width >= _FIELD_SHAPE * height)


def _is_bare(patch: Box, pixels: Image) -> bool:
    """It is like the row of pixels above it, but for a caret."""
    rows = patch._replace(y0=max(0, patch.y0 - 1)).crop(pixels).astype(np.int16)
    return int((np.abs(rows - rows[0]) > _CHANGED).any(axis=(0, 2)).sum()) <= _FEWEST_PX
