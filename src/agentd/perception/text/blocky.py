"""Numbers in a coarse pixel font, which the recogniser misreads: a slash of five dots passes for a 2.

The glyphs are drawn again with a round pen, and then read. A reading counts only if it has one character
for each glyph.
"""

import itertools
import re
from collections.abc import Callable, Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image
from agentd.perception.text.ink import LEAST_CONTRAST, background, distance, rim
from agentd.perception.text.networks import LineReading

_Mask = NDArray[np.bool_]

_ROWS = range(5, 10)
_LEGIBLE_PX = 7
"""An unscaled font of this height is read well as it is."""
_COLOURS = 3
_SAME_COLOUR = 24
_CELL, _PEN = 8, 6
"""In pixels of the new drawing."""
_SPACE, _APART = 1.35, 2.6
"""In pitches of the font. Two spaces part numbers, and one groups thousands."""
_SURE = 0.5
_AS_DIGITS = str.maketrans("OoDQ口□〇日BlI|SZb", "000000088111526")


def read_blocky(image: Image, read: Callable[[Image], LineReading]) -> str | None:
    """The text of a field that holds one line with a number in such a font."""
    for ink in _inks(image):
        columns = _runs(np.asarray(ink.any(axis=0)))
        rows, width = _cells(ink), _cell_size(ink.T)
        is_coarse = len(rows) in _ROWS and (len(ink) > len(rows) or len(rows) < _LEGIBLE_PX)
        if not is_coarse or any(end - start > 9 * width for start, end in columns):
            continue
        glyphs = [ink[rows, start:end] for start, end in columns]
        drawn = np.hstack([_drawn(glyph[:, _cells(glyph.T, width)]) for glyph in glyphs])
        line = np.pad(drawn, ((_CELL, _CELL), (_CELL, _CELL)), constant_values=255)
        reading = read(np.repeat(line[..., None], 3, axis=2))
        signs = reading.text.replace(" ", "")
        if len(signs) == len(glyphs) and np.mean(reading.confidences) >= _SURE:
            text = " ".join(map(_as_number, _words(signs, columns)))
            return text if re.search(r"\d", text) else None
    return None


def _inks(image: Image) -> Iterator[_Mask]:
    """Each flat colour that may be the text's, cut to its box. A shadow or an outline has less contrast."""
    strength = distance(image, background(rim(image)))
    rest, found = strength >= LEAST_CONTRAST, list[_Mask]()
    marked = rest.copy()
    while rest.any() and len(found) < _COLOURS:
        pixels = image[rest]
        colours, counts = np.unique(pixels[:: 1 + len(pixels) // 500], axis=0, return_counts=True)
        found.append(ink := distance(image, tuple(colours[counts.argmax()].tolist())) <= _SAME_COLOUR)
        rest &= ~ink
    for ink in sorted(found, key=lambda ink: -int(strength[ink].max())):
        x, y, width, height = cv2.boundingRect(ink.view(np.uint8))
        box = Box(x, y, x + width, y + height)
        is_crisp = box.crop(rest).sum() < 0.05 * ink.sum()
        if is_crisp and not _goes_on(box, marked):
            yield box.crop(ink)


def _goes_on(line: Box, marked: _Mask) -> bool:
    """Whether the line has more glyphs in another colour. An icon beside it is taller, and square."""
    stats = cv2.connectedComponentsWithStats(marked.view(np.uint8))[2][1:, :4].tolist()
    others = [Box(x, y, x + width, y + height) for x, y, width, height in stats]
    return any(
        box.height < 1.4 * line.height or 0.25 < box.width / box.height < 0.8
        for box in others
        if not box.shared(line.grow(line.height // 4))
    )


def _runs(filled: _Mask) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(filled, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _edges(ink: _Mask) -> list[int]:
    """Where a row differs from the one before."""
    return [0, *(np.flatnonzero((ink[1:] != ink[:-1]).any(axis=1)) + 1).tolist(), len(ink)]


def _cell_size(ink: _Mask) -> float:
    """A window that is scaled by 2.5 has cells of 2 pixels and of 3."""
    bands = np.diff(_edges(ink))
    return float(bands[bands <= 1.5 * bands.min()].mean())


def _cells(ink: _Mask, size: float | None = None) -> list[int]:
    """One row of pixels for each row of the font's cells."""
    size = size or _cell_size(ink)
    return [a for a, b in itertools.pairwise(_edges(ink)) for _ in range(max(1, round((b - a) / size)))]


def _drawn(glyph: _Mask) -> NDArray[np.uint8]:
    height, width = glyph.shape
    sheet = np.full((height * _CELL, (width + 1) * _CELL), 255, np.uint8)
    cells = [(x, y) for y, x in np.argwhere(glyph).tolist()]
    strokes = [(cells[0], cells[-1])] if _is_a_slash(glyph) else _strokes(cells)
    for stroke in strokes:
        start, end = ((x * _CELL + _CELL, y * _CELL + _CELL // 2) for x, y in stroke)
        cv2.line(sheet, start, end, (0,), _PEN, cv2.LINE_AA)
    return sheet


def _strokes(cells: list[tuple[int, int]]) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """From each cell to its neighbours, but not across a corner that the glyph goes round."""
    inked = set(cells)
    return [
        ((x, y), (x + dx, y + dy))
        for x, y in cells
        for dx, dy in ((0, 0), (1, 0), (0, 1), (1, 1), (-1, 1))
        if (x + dx, y + dy) in inked and not (dx and dy and ((x + dx, y) in inked) != ((x, y + dy) in inked))
    ]


def _is_a_slash(glyph: _Mask) -> bool:
    rows, columns = np.nonzero(glyph)
    return (
        len(rows) == len(set(rows)) > 2 and columns[0] > columns[-1] and bool(np.all(np.diff(columns) <= 0))
    )


def _words(signs: str, columns: list[tuple[int, int]]) -> list[str]:
    """By the middles of the glyphs, since a narrow 1 has wide gaps beside it."""
    gaps = [b[0] - a[1] for a, b in itertools.pairwise(columns)]
    widest = max(end - start for start, end in columns)
    pitch = widest + min([*gaps, widest])
    steps = np.diff(np.mean(columns, axis=1), prepend=np.inf)
    spaces = np.digitize(steps, (_SPACE * pitch, _APART * pitch))
    return "".join(" " * count + sign for sign, count in zip(signs, spaces, strict=True)).split(" ")


def _as_number(word: str) -> str:
    """A last B or S may be a suffix."""
    suffix = word[-1] if word[-2:-1].isalnum() and word[-1] in "BbS" else ""
    digits = word.removesuffix(suffix).translate(_AS_DIGITS)
    is_number = re.fullmatch(r"[\d/:.,%+-]+", digits) and (
        len(word) == 1 or not word.isascii() or not word.isalpha()
    )
    return digits + suffix if is_number else word
