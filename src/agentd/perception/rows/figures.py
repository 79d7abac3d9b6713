"""What the pixels of a row tell where the detector has no name for a control, or has not seen it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.controls.close_buttons import has_cross
from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Looks, Mark

_INK, _SAME, _LIT, _FOCUS = 45, 22, 35, 70
"""Differences in a colour's strongest channel."""
_SQUARE = 1.4
_SURE, _ODDS = 0.65, 10
# In heights of the caption.
_SMALLEST, _LARGEST = 0.7, 2.4
BLANK, CROSS = "blank", "cross"


def figures_in(strip: Box, pixels: Image) -> list[Box]:
    """Shapes of about a line's size on a plain ground, centred on a strip that is as high as the caption."""
    line = strip.height
    area = strip.grow(0, line).intersect(Box.of(pixels))
    if area.width < line or not area.height:
        return []
    ink = _ink(area.crop(pixels), _median(area.crop(pixels)[::2, ::4])).view(np.uint8)
    closed = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((line // 10 * 2 + 1, 1), np.uint8))
    shapes = cv2.connectedComponentsWithStats(closed)[2][1:, :4].tolist()
    boxes = [Box(x, y, x + width, y + height).shift(area.x0, area.y0) for x, y, width, height in shapes]
    sized = [
        b
        for b in boxes
        if _SMALLEST * line <= min(b.width, b.height) <= max(b.width, b.height) <= _LARGEST * line
    ]
    return [box for box in sized if strip.contains(box.centre) and area.x0 < box.x0 < box.x1 < area.x1]


def is_arrow_pair(box: Box, pixels: Image) -> bool:
    """One arrowhead up and one down: narrow at both ends, and wide on both sides of a parting."""
    ink = _ink(box.crop(pixels), _ground(box, pixels))
    if min(ink.shape) < 8:
        return False
    spans = np.array([np.ptp(np.flatnonzero(row)) if row.any() else 0 for row in ink])
    spans = np.trim_zeros(spans)
    if len(spans) < 8:
        return False
    top, upper, lower, bottom = (part.mean() for part in np.array_split(spans, 4))
    middle = spans[len(spans) // 3 : -(len(spans) // 3)]
    return bool(top < 0.8 * upper and bottom < 0.8 * lower and middle.min() < middle.max() / 2)


def arrows_beside(value: Box, pixels: Image) -> tuple[Box, Box] | None:
    """Two arrowheads that point away from a box, right and left. They may touch it."""
    right = value._replace(x0=value.x1, x1=value.x1 + value.height)
    left = right.shift(-value.width - value.height, 0)
    if any(side.intersect(Box.of(pixels)) != side for side in (left, right)):
        return None
    tips = _arrowhead(right.crop(pixels)), _arrowhead(left.crop(pixels)[:, ::-1])
    if not all(tips) or abs(tips[0] - tips[1]) > value.height / 4:
        return None
    return right._replace(x1=right.x0 + tips[0]), left._replace(x0=left.x1 - tips[1])


def _arrowhead(image: Image) -> int:
    """How far a triangle that points to the right reaches, or 0. A button's round end is fuller."""
    ink = _ink(image, _median(image[:, -1:]))
    spans = np.array([np.ptp(np.flatnonzero(column)) + 1 if column.any() else 0 for column in ink.T])
    base = len(spans) - 1 - int(np.argmax(spans[::-1] >= 0.9 * spans.max()))
    length = int(np.argmin(spans[base:] > 0))
    if length < 4 or spans[base] < 0.4 * len(ink):
        return 0
    straight = np.linspace(spans[base], 0, length + 1)[:-1]
    return base + length if np.abs(spans[base : base + length] - straight).mean() < 0.12 * spans[base] else 0


def face_of(box: Box, pixels: Image) -> str | None:
    """Whether a square is BLANK, in any colour, or has a CROSS. Alone, neither tells a state."""
    if not _is_outlined_square(box, pixels):
        return None
    well = box.grow(-(box.width // 4), -(box.height // 4)).crop(pixels)
    if not _ink(well, _median(well), _SAME * 3 // 2).any():
        return BLANK
    around = box.grow(2).intersect(Box.of(pixels))
    grey = np.asarray(cv2.cvtColor(around.crop(pixels), cv2.COLOR_BGR2GRAY), np.uint8)
    return CROSS if has_cross(grey, box.shift(-around.x0, -around.y0)) else None


def have_one_fill(box: Box, other: Box, pixels: Image) -> bool:
    """By the four places that the arms of a cross leave free."""

    def fill(square: Box) -> NDArray[np.float64]:
        well = square.grow(-(square.width // 4), -(square.height // 4)).crop(pixels)
        y, x = (side // 2 for side in well.shape[:2])
        return _median(well[[0, -1, y, y], [x, x, 0, -1]])

    return bool(np.abs(fill(box) - fill(other)).max() <= _FOCUS)


def _is_outlined_square(box: Box, pixels: Image) -> bool:
    ink = _ink(box.grow(1).crop(pixels), _ground(box, pixels), _SAME)
    if min(ink.shape) < 8 or max(ink.shape) > _SQUARE * min(ink.shape):
        return False
    y, x = (side // 2 for side in ink.shape)
    return all(
        side.any() for side in (ink[y, : x // 2], ink[y, -x // 2 :], ink[: y // 2, x], ink[-y // 2 :, x])
    )


def box_state(box: Box, pixels: Image) -> str | None:
    """For an outline all round: off if it is empty, and on if it holds a tick."""
    if not (_inner(box).crop(pixels).size and _is_outlined_square(box, pixels)):
        return None
    ground = _ground(box, pixels)
    well = box.grow(-(box.width * 3 // 10), -(box.height * 3 // 10)).crop(pixels)
    tint = max(
        _SAME, int(np.abs(box.crop(pixels) - ground).max() / 4)
    )  # far less than the outline's contrast
    if not _ink(well, ground, tint).any() and not _ink(well, _median(well), _SAME).any():
        return "off"
    return "on" if has_a_tick(box, pixels) else None


def has_a_tick(box: Box, pixels: Image) -> bool:
    inner = _inner(box).crop(pixels)
    return bool(inner.size) and _is_a_tick(_ink(inner, _median(inner)))


def _inner(box: Box) -> Box:
    return box.grow(-(box.width // 5), -(box.height // 5))


def switch_state(box: Box, looks: Looks, pixels: Image) -> str | None:
    """A wrong state would pass a condition, so the pixels and the namer must not be at odds."""
    on, off = looks.chance("on") + looks.chance("tick"), looks.chance("off")
    named = "on" if on >= max(_SURE, _ODDS * off) else "off" if off >= max(_SURE, _ODDS * on) else None
    if drawn := box_state(box, pixels):
        return drawn if named in (None, drawn) else None
    return named if _ink(box.crop(pixels), _ground(box, pixels), _SAME).any() else None


def lit_one(marks: Sequence[Mark], beside: Box, pixels: Image) -> Mark | None:
    """The one whose backdrop stands out: from the others, or, of two, from the backdrop of `beside`."""
    colours = np.array(
        [_backdrop(m.box.grow(-5) if m.is_outlined and m.box.height > 14 else m.box, pixels) for m in marks]
    )
    usual = np.median(colours, axis=0) if len(marks) > 2 else _backdrop(beside, pixels)
    *rest, (most, lit) = sorted(zip(np.abs(colours - usual).max(axis=1), range(len(marks)), strict=True))
    away = np.abs(np.array([colours[lit], usual]) - _backdrop(beside, pixels)).max(axis=1)
    if len(marks) == 3 and away[0] < away[1] and beside != marks[lit].box:
        return None  # the other two are lit, one of them by the pointer
    return marks[lit] if rest and most >= _LIT and rest[-1][0] <= most / 3 else None


def is_boxed(text: Box, pixels: Image) -> bool:
    """Whether lines run close above and below it, as round a field."""
    above = Box(text.x0, text.y0 - text.height - 2, text.x1, text.y0 + 2)
    sides = (box.crop(pixels).astype(np.int16) for box in (above, above.shift(0, 2 * text.height)))
    steps = (np.abs(side[2:] - side[:-2]).max(axis=2) > _SAME for side in sides)
    return all(step.size and step.all(axis=1).any() for step in steps)


def has_room_to_type(box: Box, pixels: Image) -> bool:
    """Its words stand at the left and leave the rest empty, where a button's are centred."""
    inner = box.grow(-box.height // 4).crop(pixels)
    if box.width < 3 * box.height or not inner.size:
        return False
    inked = np.flatnonzero(_ink(inner, _median(inner)).any(axis=0))
    return len(inked) > 0 and bool(inked[0] < box.height and inked[-1] < inner.shape[1] - 2 * box.height)


def _is_a_tick(ink: NDArray[np.bool_]) -> bool:
    """One stroke, down to a point left of its middle and up again, further than it began."""
    count, parts, sizes, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    if count < 2:
        return False
    stroke = parts == 1 + sizes[1:, cv2.CC_STAT_AREA].argmax()
    heights = np.array([np.flatnonzero(column).mean() for column in stroke.T if column.any()])
    if len(heights) < 5 or stroke.sum(axis=0).max() > 0.6 * len(stroke):
        return False
    turn = int(heights.argmax())
    rises = heights[turn] - heights[0], heights[turn] - heights[-1]
    return bool(0 < turn < len(heights) / 2 and rises[1] > max(1.3 * rises[0], len(stroke) / 4))


def _ink(image: Image, ground: NDArray[np.float64], least: int = _INK) -> NDArray[np.bool_]:
    return np.asarray(np.abs(image - ground).max(axis=2, initial=0) > least)


def _ground(box: Box, pixels: Image) -> NDArray[np.float64]:
    """The colour to its left and right."""
    return _median(box.grow(3, 0).crop(pixels)[:, [0, -1]]) if box.crop(pixels).size else np.zeros(3)


def _backdrop(text: Box, pixels: Image) -> NDArray[np.float64]:
    """Bold letters may fill their box, so only its rim counts."""
    around = text.grow(2).crop(pixels)
    return _median(np.concatenate([around[[0, -1]].reshape(-1, 3), around[:, [0, -1]].reshape(-1, 3)]))


def _median(image: Image) -> NDArray[np.float64]:
    return np.asarray(np.median(image.reshape(-1, 3), axis=0))
