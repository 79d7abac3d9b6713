"""Lettering that the detector sees as loose letters or as an upright bar: spaced out, stacked or turned.

From one such piece, the ink of its colour is followed along the row or the column. The letters are then
set side by side, or the column is turned, so that the recogniser gets an ordinary line.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import reduce
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from agentd.perception.geometry import Box, Image
from agentd.perception.text.ink import LEAST_CONTRAST, background, distance, rim
from agentd.perception.text.labels import Label, is_ideograph, walls_in
from agentd.perception.text.networks import LineReading
from agentd.perception.words import key

_Read = Callable[[Image], LineReading]

_SIZES = range(8, 120)
# Lengths are in sizes of a letter.
_REACH = 40
_CLOSE, _NEAR, _FAR, _WIDEST_GAP, _WIDEST_STACK = 0.3, 1.5, 2.0, 3.0, 1.2
_LEAST_LEADING = 0.28
"""Turned letters stand closer. Set side by side, they could read as their word backwards."""
_TALL = 1.6
_SURE = 0.75
_KEYS = ("abcdefghijklmnopqrstuvwxyz", "zyxwvutsrqponmlkjihgfedcba", "qwertyuiop asdfghjkl zxcvbnm wasd")
"""Letters in these orders are the keys of a keyboard or the edge of a board, and each is its own label."""


class _Run(NamedTuple):
    """Letters in a row. A column is kept as a row of the mirrored picture, in which x and y are swapped."""

    letters: list[Box]
    ink: NDArray[np.uint8]
    """Of `box` alone, dark on white."""
    box: Box

    @property
    def gaps(self) -> list[int]:
        return [b.x0 - a.x1 for a, b in itertools.pairwise(self.letters)]

    @property
    def pitch(self) -> float:
        return (self.letters[-1].centre.x - self.letters[0].centre.x) / (len(self.letters) - 1)

    @property
    def is_even(self) -> bool:
        """Whether the gaps are alike, but for a few between words."""
        usual, slack = median(self.gaps), 0.2 * self.box.height
        return np.mean([abs(gap - usual) <= 0.3 * usual + slack for gap in self.gaps]).item() >= 0.7

    def cut_out(self, letter: Box) -> NDArray[np.uint8]:
        return letter.shift(-self.box.x0, -self.box.y0).crop(self.ink)


def is_loose(box: Box, text: str) -> bool:
    """Whether a line that reads so may be a part of such lettering."""
    is_wide = box.width > 1.2 * len(text) * box.height
    return any(map(str.isalpha, text)) and (len(text) <= 2 or is_wide or text.count(" ") >= len(text) / 3)


def read_around(image: Image, piece: Box, others: Sequence[Label], read: _Read) -> Label | None:
    """The whole label that the piece belongs to. `others` are the labels as they were read so far."""
    if is_upright(piece):
        size = round(1.4 * piece.width)  # the detector's core is thinner than its line
        column = _follow(image, piece, size, upright=True)
        return _read_column(column, piece, others, read) if column else None
    row = _follow(image, piece, piece.height, upright=False)
    column = _follow(image, piece, piece.height, upright=True) if piece.width < 2 * piece.height else None
    if row and column and min(len(row.letters), len(column.letters)) > 2 and row.pitch < 1.3 * column.pitch:
        return None  # a board of letters
    label = _read_row(image, row, others, read) if row else None
    return label or (_read_column(column, piece, others, read) if column else None)


def _read_row(image: Image, row: _Run, others: Sequence[Label], read: _Read) -> Label | None:
    gap, count = median(row.gaps) / row.box.height, len(row.letters)
    if gap < _CLOSE or not row.is_even or (count == 2 and gap > _NEAR and not _is_boxed(image, row.box)):
        return None
    label = _as_word(row.box, _side_by_side(row), read, count)
    if label is None or (gap > _FAR and count <= 3 and not is_ideograph(label.text)):
        return None  # the cells of a table
    words = (other.text for other in others if other.box.shared(row.box) and len(key(other.text)) > 3)
    return label if all(fuzz.partial_ratio(key(word), key(label.text)) > 80 for word in words) else None


def _read_column(column: _Run, piece: Box, others: Sequence[Label], read: _Read) -> Label | None:
    box, labels = _mirrored(column.box), []
    is_crossed = any(
        o.box.shared(box) and len(o.text) > 1 and o.box.width > 1.3 * o.box.height for o in others
    )
    if box.height < 0.8 * piece.height or is_crossed or _is_in_a_table(column, others):
        return None
    is_stacked = median(column.gaps) >= _LEAST_LEADING * box.width and column.is_even
    if is_stacked:
        labels.append(_as_word(box, _side_by_side(column, stacked=True), read, len(column.letters)))
    if is_upright(piece) or not is_stacked:  # turned to the left, a column of ideographs reads well too
        labels += [_as_word(box, np.rot90(column.ink.T, turns), read) for turns in (1, -1)]
    return max(filter(None, labels), key=lambda label: label.confidence, default=None)


def is_upright(box: Box) -> bool:
    return box.height > _TALL * box.width and box.height > _TALL * 2 * _SIZES[0]


def _mirrored(box: Box) -> Box:
    return Box(box.y0, box.x0, box.y1, box.x1)


def _follow(image: Image, piece: Box, size: int, upright: bool) -> _Run | None:
    """The letters on both sides of the piece, as far as a wide gap or the side of a button."""
    ground = background(rim(piece.grow(2 + size // 4).crop(image)))
    strength = distance(piece.crop(image), ground)
    if size not in _SIZES or (contrast := int(strength.max())) < LEAST_CONTRAST:
        return None
    colour = background(piece.crop(image)[strength > 0.75 * contrast])
    if (
        is_upright(piece)
        and np.mean(strength + distance(piece.crop(image), colour).astype(int) > 1.4 * contrast) > 0.3
    ):
        return None  # a picture has more colours than the ink and its ground
    along, across = _REACH * size, round(1.2 * size)
    area = (piece.grow(across, along) if upright else piece.grow(along, across)).intersect(Box.of(image))
    strip, piece = area.crop(image), piece.shift(-area.x0, -area.y0)
    if upright:
        strip, piece, area = np.asarray(cv2.transpose(strip)), _mirrored(piece), _mirrored(area)
    paleness = distance(strip, colour)
    parts = _parts(paleness < 0.55 * contrast, piece, size)
    letters = _chain(strip, _letters(parts, size), piece, size, _WIDEST_STACK if upright else _WIDEST_GAP)
    if len(letters) < 2:
        return None
    box = reduce(Box.union, letters)
    ink = np.asarray(cv2.convertScaleAbs(box.crop(paleness), alpha=255 / (0.85 * contrast)), np.uint8)
    return _Run([letter.shift(area.x0, area.y0) for letter in letters], ink, box.shift(area.x0, area.y0))


def _parts(ink: NDArray[np.bool_], piece: Box, size: int) -> list[Box]:
    """The strokes that lie level with the piece. Borders and scenery are larger, or leave the strip."""
    stats = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:, :4]
    _, y, width, height = stats.T
    level = (y < piece.y1 + size // 4) & (y + height > piece.y0 - size // 4)
    small = (y > 0) & (y + height < len(ink)) & (height <= 2.2 * size) & (width <= 12 * size)
    return sorted(Box(x, y, x + w, y + h) for x, y, w, h in stats[level & small].tolist())


def _letters(parts: list[Box], size: int) -> list[Box]:
    """Strokes that overlap along the row are one letter, as are the close strokes of an ideograph."""
    letters: list[Box] = []
    for part in parts:
        whole = part.union(letters[-1]) if letters else part
        gap = part.x0 - letters[-1].x1 if letters else size
        if gap <= 0 or (gap < _CLOSE * size and whole.width <= 1.1 * max(size, whole.height)):
            letters[-1] = whole
        else:
            letters.append(part)
    return letters


def _chain(strip: Image, letters: list[Box], piece: Box, size: int, widest_gap: float) -> list[Box]:
    own = [index for index, letter in enumerate(letters) if letter.shared(piece)]
    if not own or len(letters) < 2:
        return []
    walls = walls_in(strip, Box(0, piece.y0 - size // 4, strip.shape[1], piece.y1 + size // 4))
    gaps = [np.inf if walls[a.x1 + 1 : b.x0].any() else b.x0 - a.x1 for a, b in itertools.pairwise(letters)]
    first = last = own[len(own) // 2]
    near = [gap for gap in gaps[max(0, first - 2) : first + 2] if gap <= widest_gap * size]
    if not near:
        return []
    space = 2 * np.percentile(near, 30) + 1.4 * size
    while first > 0 and gaps[first - 1] <= space:
        first -= 1
    while last < len(gaps) and gaps[last] <= space:
        last += 1
    return letters[first : last + 1]


def _is_boxed(image: Image, line: Box) -> bool:
    """Whether a button's edges run above and below. Without one, a Y and an N are two things."""
    around = line.grow(0, 2 * line.height).intersect(Box.of(image))
    middle = _mirrored(Box(0, 0, around.width, around.height).grow(-around.width // 4, 0))
    edges = walls_in(np.asarray(cv2.transpose(around.crop(image))), middle)
    return bool(edges[: line.y0 - around.y0].any() and edges[line.y1 - around.y0 :].any())


def _is_in_a_table(column: _Run, others: Sequence[Label]) -> bool:
    """Whether each letter has a row of its own, as the keys in a list of controls have."""
    words = [
        label.box for label in others if len(label.text) > 2 and not label.box.shared(_mirrored(column.box))
    ]
    rows = [_mirrored(letter) for letter in column.letters]
    return all(any(abs(box.centre.y - row.centre.y) <= row.height / 3 for box in words) for row in rows)


def _side_by_side(run: _Run, stacked: bool = False) -> NDArray[np.uint8]:
    """The letters at an ordinary distance, with a space where the gap is wider than the rest."""
    if stacked:
        cells = [run.cut_out(letter).T for letter in run.letters]
    else:
        cells = [run.cut_out(letter._replace(y0=run.box.y0, y1=run.box.y1)) for letter in run.letters]
    height, usual = max(map(len, cells)), median(run.gaps)
    gaps = [0.7 if gap > 1.4 * usual + 0.3 * height else 0.14 for gap in (0, *run.gaps)]
    return np.hstack(
        [
            np.pad(cell, ((height - len(cell), 0), (round(gap * height), 0)), constant_values=255)
            for cell, gap in zip(cells, gaps, strict=True)
        ]
    )


def _as_word(box: Box, line: NDArray[np.uint8], read: _Read, count: int = 0) -> Label | None:
    """With a count, the reading must have about that many characters. Two thin ones may pass for one."""
    padded = np.pad(line, len(line) // 4 + 1, constant_values=255)
    text, _, confidences = read(np.repeat(padded[..., None], 3, axis=2))
    fits = not count or abs(len(text.replace(" ", "")) - count) <= 0.3 * count or is_ideograph(text)
    return (
        Label(box, text, min(confidences))
        if fits and _is_a_word(text) and min(confidences) >= _SURE
        else None
    )


def _is_a_word(text: str) -> bool:
    """A row of like icons reads as one letter over and over."""
    signs = text.replace(" ", "").casefold()
    letters = [sign for sign in signs if sign.isalpha()]
    if len(letters) <= len(signs) / 2 or len(set(letters)) < 2 or set(letters) <= set("xo口"):
        return False
    if len(signs) == 2:
        return all(map(is_ideograph, signs)) or signs in ("ok", "no", "on", "go", "up")
    return not any(signs in keys for keys in _KEYS)
