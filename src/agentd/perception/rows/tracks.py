"""Finds a slider's track by its pixels: a line or groove through a handle, a row of cells, or a bar."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image, Point

_EDGE, _FAINT_EDGE, _HANDLE_EDGE, _SAME_COLOUR = 14, 6, 30, 24
"""Differences in a colour's strongest channel."""
_SHADOW_PX, _SAMPLE_PX, _GAP_PX, _CURSOR_PX = 3, 4, 3, 48
_FEWEST_CELLS = 5
_ROUGH = 0.35
"""The share of a line along which the picture may change, as it does at the ticks of a scale."""
_MOST_PATCHES = 3
"""From a caption up to its handle. With more, the row is scenery or lettering."""
# In heights of the caption.
_SHORTEST = 5
_THINNEST_BAR, _THICKEST_BAR = 0.3, 1.5
_NARROWEST_HANDLE, _LARGEST_HANDLE = 0.3, 3.2


class Track(NamedTuple):
    x0: int
    x1: int
    handle: Box
    has_cells: bool = False
    """A click chooses one, where a line's handle is dragged."""
    is_clear: bool = True
    """If not, the pointer or the focus has lit a second cell, or something lies on the line."""

    @property
    def box(self) -> Box:
        return self.handle._replace(x0=self.x0, x1=self.x1)

    @property
    def travel(self) -> int:
        return self.x1 - self.x0 - self.handle.width

    @property
    def share(self) -> float:
        return (self.handle.x0 - self.x0) / self.travel

    def point(self, share: float) -> Point:
        """Where the handle's centre lies at that share. The ends are overshot, to be sure of them."""
        x = self.x0 + self.handle.width // 2 + round(share * self.travel)
        if not self.has_cells:
            x = self.x0 if share <= 0 else self.x1 - 1 if share >= 1 else x
        return Point(x, self.handle.centre.y)


def track_through(handle: Box, pixels: Image, between: tuple[int, int], line: int) -> Track | None:
    """`between` holds the x at which other things stand, and `line` is the caption's height."""
    strip = Box(between[0], handle.y0 - 4, between[1], handle.y1 + 4)
    if not handle.area or strip.intersect(Box.of(pixels)) != strip or handle.share_inside(strip) < 1:
        return None
    image, own = strip.crop(pixels).astype(np.int16), handle.shift(-strip.x0, -strip.y0)
    sides = image[:, : own.x0][:, ::-1], image[:, own.x1 :]
    (left, before), (right, after) = (_cells(side[4:-4], own.width) for side in sides)
    if has_cells := left + right >= (_FEWEST_CELLS - 1) * own.width:
        is_clear = bool(np.abs(np.diff([*before[::-1], *after], axis=0)).max() <= _SAME_COLOUR)
    else:
        (left, is_whole), (right, is_clear) = map(_line, sides)
        is_clear &= is_whole
    is_long = left + right >= max(_SHORTEST * line, 3 * own.width)
    return Track(handle.x0 - left, handle.x1 + right, handle, has_cells, is_clear) if is_long else None


def handles_in(strip: Box, pixels: Image) -> Iterator[Box]:
    """Small patches of one colour on a strip that is as high as the caption."""
    line, strip = strip.height, strip.intersect(Box.of(pixels))
    if strip.width < _SHORTEST * line or strip.height < max(line, 4):
        return
    image = strip.crop(pixels).astype(np.int16)
    steps = np.abs(image[:, 2:] - image[:, :-2]).max(axis=2)
    upright = np.flatnonzero((steps >= _HANDLE_EDGE).mean(axis=0) >= 0.6)
    edges = [round(run.mean() + 1.5) for run in _runs(upright, 1)]
    for x0, x1 in _patches(edges, image[line // 2], _NARROWEST_HANDLE * line)[:_MOST_PATCHES]:
        x0, x1 = strip.x0 + x0, strip.x0 + x1
        if _NARROWEST_HANDLE * line <= x1 - x0 <= _LARGEST_HANDLE * line:
            y, reach = strip.centre.y, round(_LARGEST_HANDLE * line / 2)
            column = pixels[max(0, y - reach) : y + reach, (x0 + x1) // 2].astype(np.int16)
            unlike = np.abs(column - pixels[y, (x0 + x1) // 2]).max(axis=1) > _HANDLE_EDGE
            up, down = (
                int(side.argmax()) for side in (unlike[: min(y, reach)][::-1], unlike[min(y, reach) :])
            )
            up, down = up or down, down or up  # it may touch the handle of the next row
            if up + down >= 0.7 * line:
                yield Box(x0, y - up, x1, y + down)


def bar_in(strip: Box, pixels: Image) -> Track | None:
    """One without a handle, which fills from the left. Its end of the filling stands in for the handle."""
    line, area = strip.height, strip.grow(0, strip.height // 2).intersect(Box.of(pixels))
    if area.width < _SHORTEST * line or area.height < line + 4:
        return None
    image, y = area.crop(pixels).astype(np.int16), strip.centre.y - area.y0
    steps = np.flatnonzero(np.abs(np.diff(image[y], axis=0)).max(axis=1) > _EDGE) + 1
    ends = [0, *steps.tolist(), area.width]
    spans = [(x0, x1) for x0, x1 in pairwise(ends) if x1 - x0 > _GAP_PX][: _MOST_PATCHES + 1]
    parts = [part for x0, x1 in spans if (part := _flat_part(image, x0, x1, y))]
    if not 0 < len(parts) <= 2 or parts[-1].x1 == area.width:
        return None
    full, rest = parts[0], parts[-1]
    is_level = max(abs(full.y0 - rest.y0), abs(full.y1 - rest.y1), rest.x0 - full.x1) <= _GAP_PX
    is_a_bar = max(4, _THINNEST_BAR * line) <= full.height <= _THICKEST_BAR * line
    if not (is_level and is_a_bar and rest.x1 - full.x0 >= _SHORTEST * line):
        return None
    edge = full._replace(x0=full.x1 - 1).shift(area.x0, area.y0)
    return Track(area.x0 + full.x0, area.x0 + rest.x1, edge, has_cells=True, is_clear=len(parts) == 2)


def _flat_part(image: NDArray[np.int16], x0: int, x1: int, y: int) -> Box | None:
    """The stretch as a box, if it ends above and below, and as high all along."""
    unlike = np.abs(image[:, x0 + 1 : x1 - 1] - image[y, x0 + 1 : x1 - 1]).max(axis=2) > _EDGE
    sides = unlike[:y][::-1], unlike[y:]
    if not all(side.any(axis=0).all() for side in sides):
        return None
    up, down = (side.argmax(axis=0) for side in sides)
    is_even = all((np.abs(side - np.median(side)) > 1).mean() < _ROUGH / 2 for side in (up, down))
    return Box(x0, y - int(np.median(up)), x1, y + int(np.median(down))) if is_even else None


def _patches(edges: list[int], colours: NDArray[np.int16], narrowest: float) -> list[tuple[int, int]]:
    """From edge to edge. Cells of one colour with thin gaps between them make one patch."""
    patches: list[tuple[int, int]] = []
    last = None
    for x0, x1 in (pair for pair in pairwise(edges) if pair[1] - pair[0] >= narrowest):
        colour = colours[(x0 + x1) // 2]
        goes_on = last is not None and np.abs(colour - last).max() <= _SAME_COLOUR
        patches.append((patches.pop()[0] if goes_on else x0, x1))
        last = colour
    return patches


def _line(side: NDArray[np.int16]) -> tuple[int, bool]:
    """How far the innermost pair of level edges runs from the handle, and whether it ends there for good."""
    if side.shape[1] < _SHADOW_PX + _SAMPLE_PX:
        return 0, True
    steps = np.abs(side[2:] - side[:-2]).max(axis=2)
    steps = np.maximum(np.maximum(steps[:-2], steps[2:]), steps[1:-1])
    for up, down in zip(steps[: (len(steps) + 1) // 2][::-1], steps[len(steps) // 2 :], strict=True):
        both = np.minimum(up, down)
        if (strength := both[_SHADOW_PX : _SHADOW_PX + _SAMPLE_PX].min()) >= _EDGE:
            there = np.flatnonzero(both[_SHADOW_PX:] >= max(_FAINT_EDGE, strength / 5))
            end = int(_runs(there, _GAP_PX)[0][-1]) + _SHADOW_PX + 1
            is_rough = np.abs(np.diff(side[:, :end], axis=1)).max(axis=2) > _SAME_COLOUR
            middle, beyond = side[len(side) // 2], slice(end, end + 2 * _CURSOR_PX)
            is_alike = np.abs(middle[beyond] - middle[end // 2]).max(axis=1) <= _SAME_COLOUR / 2
            more = _runs(np.flatnonzero(is_alike & (both[beyond] >= strength / 2)), 1)
            goes_on = any(len(run) > _CURSOR_PX / 2 for run in more)
            return (0, True) if is_rough.any(axis=0).mean() > _ROUGH else (end, not goes_on)
    return 0, True


def _cells(side: NDArray[np.int16], width: int) -> tuple[int, list[NDArray[np.int16]]]:
    """How far cells as wide as the handle run from it, and their colours. Gaps or notches part them."""
    end, rim, colours = 0, [len(side) // 10, -1 - len(side) // 10], []
    while end + width + _GAP_PX < side.shape[1]:
        colour = side[rim[0], end + width // 2]
        unlike = np.abs(side[rim] - colour).max(axis=2)
        near = unlike.min(axis=0)[max(0, end + width - _GAP_PX) : end + width + _GAP_PX + 1]
        if unlike[:, end + width // 2].max() > _SAME_COLOUR or near.max() <= _SAME_COLOUR:
            break
        colours.append(colour)
        end += max(1, width - _GAP_PX + round(np.flatnonzero(near > _SAME_COLOUR).mean()))
    return end, colours


def _runs(places: NDArray[np.intp], gap: int) -> Sequence[NDArray[np.intp]]:
    return np.split(places, np.flatnonzero(np.diff(places) > gap) + 1) if len(places) else []
