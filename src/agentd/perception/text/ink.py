"""The pixels that make up a line of text: where they end, and whether they have changed."""

import itertools

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import THRESHOLD
from agentd.perception.geometry import Box, Image

# Shares of the contrast between the text and its background.
_INK, _STRONG, _SOLID, _FAINT = 0.4, 0.6, 0.25, 0.5
LEAST_CONTRAST = 3 * THRESHOLD
_LEAST_GLYPH = 7
_GROUND_KEPT = 0.85
_WIDEST_SPACE = 0.8
"""In heights of the line."""


def background(image: Image) -> tuple[int, ...]:
    pixels = image.reshape(-1, 3)
    sample = np.sort(pixels[:: 1 + len(pixels) // 1000], axis=0)
    return tuple(sample[len(sample) // 2].tolist())


def rim(image: Image) -> Image:
    """The outermost pixels, as one row."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])[None]


def distance(image: Image, other: Image | tuple[int, ...]) -> Image:
    """For each pixel, the largest difference in any channel."""
    second = np.array([*other, 0], np.float64) if isinstance(other, tuple) else other
    blue, green, red = cv2.split(cv2.absdiff(image, second))
    return np.asarray(np.maximum(np.maximum(blue, green), red))


def ink_box(image: Image, core: Box, bounds: Box) -> Box:
    """The tight box of the line whose middle band is `core`.

    The detector's band shifts by a pixel or two with its surroundings. The ink does not, so the same text
    gives the same crop and the same reading, whichever area it was found in.
    """
    size = core.height
    guess = core.grow(round(0.1 * size), round(0.25 * size)).intersect(bounds)
    inner = core.grow(2 * size + 8, round(0.8 * size) + 1)
    window = inner.grow(1).intersect(bounds)
    strength = distance(window.crop(image), background(guess.grow(1).intersect(bounds).crop(image)))
    band = core.shift(-window.x0, -window.y0)
    contrast = np.percentile(band.crop(strength), 98)
    ink = strength > _INK * contrast
    stats = cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2][1:, :4]
    parts = [Box(x, y, x + w, y + h).shift(window.x0, window.y0) for x, y, w, h in stats.tolist()]
    parts = [part for part in parts if part.intersect(inner) == part]
    glyphs = [part for part in parts if _is_glyph(part, core)]
    if not glyphs:
        return guess
    x0, y0, x1, y1 = zip(*glyphs, strict=True)
    tight = Box(min(x0), min(y0), max(x1), max(y1))
    if tight.height < 0.7 * size:
        return guess
    tight = _widened(tight.shift(-window.x0, -window.y0), ink, strength > _STRONG * contrast)
    tight = _with_strokes(tight.shift(window.x0, window.y0), parts)
    # Letters that touch a border or a busy background were left out above.
    left = guess.x0 if tight.x0 - core.x0 > 0.4 * size else tight.x0
    right = guess.x1 if core.x1 - tight.x1 > 0.4 * size else tight.x1
    whole = (left, right) == (tight.x0, tight.x1)
    return tight if whole else Box(left, min(tight.y0, core.y0), right, max(tight.y1, core.y1))


def _widened(line: Box, ink: NDArray[np.bool_], strong: NDArray[np.bool_]) -> Box:
    """Takes in a last letter that the detector stopped short of, or that touches the next row."""
    inked = ink[line.y0 : line.y1].max(axis=0)
    border = ink[max(0, line.y0 - 2) : line.y1 + 2].min(axis=0)
    gap = 2 + line.height // 10
    left = _run_length(inked[: line.x0][::-1], border[: line.x0][::-1], gap)
    right = _run_length(inked[line.x1 :], border[line.x1 :], gap)
    # Scenery may pass for ink, but is seldom as strong as a letter.
    sure = strong[line.y0 : line.y1].max(axis=0)
    left = _up_to_last(sure[line.x0 - left : line.x0][::-1], gap)
    right = _up_to_last(sure[line.x1 : line.x1 + right], gap)
    return Box(line.x0 - left, line.y0, line.x1 + right, line.y1)


def _up_to_last(sure: NDArray[np.bool_], fringe: int) -> int:
    return min(len(sure), int(np.flatnonzero(sure).max(initial=-1)) + 1 + fringe)


def _with_strokes(line: Box, parts: list[Box]) -> Box:
    """Takes in the I of "Mission I". The detector stops at the space before so thin a word."""
    height = line.height
    beyond = sorted(part for part in parts if part.x0 >= line.x1 and part.y0 < line.y1 and part.y1 > line.y0)
    longer = line
    for part in beyond:
        if part.x0 - longer.x1 > _WIDEST_SPACE * height:
            break
        # A caret or a divider reaches above the capitals.
        stands = abs(part.y0 - line.y0) <= 1 + height // 10 and part.y1 <= line.y1
        if not (stands and part.height >= 0.7 * height and part.width <= 0.3 * height):
            return line
        longer = longer.union(part)
    return longer


def _run_length(inked: NDArray[np.bool_], border: NDArray[np.bool_], gap: int) -> int:
    """How far the ink goes on. Ink that has no end is a texture, and counts for nothing."""
    length = 0
    for index in range(len(inked)):
        if border[index] or index - length >= gap:
            return length
        if inked[index]:
            length = index + 1
    return 0


def lone_glyph(image: Image, box: Box) -> Box | None:
    """The ink in the box, if it is of one colour, on a plain ground, and shaped like a digit or two."""
    patch = box.crop(image)
    if min(patch.shape[:2]) < _LEAST_GLYPH:
        return None
    strength = distance(patch, tuple(patch[0, 0].tolist()))
    peak = int(strength.max())
    ink = strength > _INK * peak
    x, y, width, height = cv2.boundingRect(ink.view(np.uint8))
    clear = min(x, y) > 0 and x + width < patch.shape[1] and y + height < patch.shape[0]
    if peak < LEAST_CONTRAST or not clear or height < _LEAST_GLYPH or not height / 5 <= width <= 1.7 * height:
        return None
    solid = patch[strength > (1 - _SOLID) * peak]
    if np.ptp(solid, axis=0).max() > _FAINT * peak:
        return None
    return Box(x, y, x + width, y + height).shift(max(0, box.x0), max(0, box.y0))


def _is_glyph(part: Box, core: Box) -> bool:
    shared = part.intersect(core.grow(max(2, round(0.3 * core.height)), 0))
    return shared.width >= 0.5 * part.width and shared.height >= 0.4 * part.height


def inked_columns(strip: Image) -> NDArray[np.bool_]:
    """Which columns hold part of a letter. Comparing within a column allows for a change of background."""
    spread = (strip.max(axis=0) - strip.min(axis=0)).max(axis=1)
    return np.asarray(spread > 0.3 * np.percentile(spread, 90))


def same_text(before: Image, after: Image, box: Box) -> bool:
    """Whether the line in the box is untouched, although what lies behind it may have moved."""
    around = box.grow(box.height, 2)
    old, new = around.crop(before), around.crop(after)
    moved = distance(old, new) > THRESHOLD
    if not moved.any():
        return True
    inside = box.shift(-max(0, around.x0), -max(0, around.y0))
    return any(_ink_stays(old, new, moved, inside, colour) for colour in _ink_colours(inside.crop(old)))


def same_core(before: Image, after: Image, box: Box) -> bool:
    """Whether only the box's rim and its surroundings have changed."""
    old, new = (box.grow(-2).crop(image) for image in (before, after))
    return old.size > 0 and cv2.norm(old, new, cv2.NORM_INF) <= THRESHOLD


def _ink_colours(line: Image) -> list[tuple[int, ...]]:
    """The darkest and the lightest: outlined text has both."""
    pixels = line.reshape(-1, 3)
    order = pixels.sum(axis=1, dtype=np.int32).argsort()
    return [tuple(pixels[order[index]].tolist()) for index in (len(order) // 40, -1 - len(order) // 40)]


def _ink_stays(old: Image, new: Image, moved: NDArray[np.bool_], box: Box, colour: tuple[int, ...]) -> bool:
    contrast = max(abs(a - b) for a, b in zip(colour, background(old), strict=True))
    if contrast < LEAST_CONTRAST:
        return False
    was, now = distance(old, colour), distance(new, colour)
    solid = was <= _SOLID * contrast
    lost = solid & (now > _FAINT * contrast)
    gained = (now <= _SOLID * contrast) & (was > _FAINT * contrast)
    if box.crop(lost).any() or gained.any():
        return False
    # A panel of nearly the ink's colour loses no ink either, but it hides the line.
    ground = box.crop(was) > _FAINT * contrast
    if (box.crop(now)[ground] > _FAINT * contrast).sum() < _GROUND_KEPT * ground.sum():
        return False
    if box.crop(solid & moved).sum() > box.crop(solid).sum() / 2:
        return False
    # A word in another colour would not show in the above. So the ink must span the line, and the movement
    # must look like a background's, which reaches beyond the box.
    columns = np.flatnonzero(box.crop(solid).any(axis=0))
    stirred = np.asarray(box.crop(moved).any(axis=0))  # however little: a fade goes in small steps
    gaps = itertools.pairwise([0, *columns.tolist(), box.width])
    spans = len(columns) > 0 and not any(end - at > box.height and stirred[at:end].any() for at, end in gaps)
    other_ink = box.crop(~cv2.dilate(solid.astype(np.uint8), np.ones((5, 5), np.uint8)).astype(bool) & moved)
    outside = int(moved.sum()) - int(box.crop(moved).sum())
    return spans and (outside > 0 or not other_ink.any())
