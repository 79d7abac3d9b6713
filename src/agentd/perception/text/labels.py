"""Cuts a recognised line into the labels that a player would take for separate things."""

import itertools
import re
import unicodedata
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image
from agentd.perception.text.ink import background, distance, inked_columns, rim
from agentd.perception.text.networks import LineReading

# In character pitches. A monospaced font puts exactly two between the letters either side of a space.
_LABEL_GAP, _MONOSPACED_GAP, _LABEL_STEP, _SURE_STEP = 1.35, 1.75, 2.5, 4.0
_CELL_GAP, _TAB_GAP, _NARROW_STEP = 0.6, 1.15, 0.87
_NARROW = "fijlrtI"
_DIVIDER_ROOM = 0.35
"""In heights of the line."""
_FEWEST_LETTERS = 6
_WALL_CONTRAST, _SURFACE_CONTRAST = 10, 30
_LEAST_CONFIDENCE, _SHORT_CONFIDENCE, _BUSY_CONFIDENCE = 0.7, 0.8, 0.97
_STATES, _STATE_CONFIDENCE = ("on", "off"), 0.5
"""Texture hardly ever spells these, and a setting cannot be read without them."""
_BUSY = 14
_SIGNS = frozenset("+-<>?×")
# What checkboxes, arrows and borders are read as.
_SHAPES = frozenset("|[]口□■☐☑✓√▼▲▶◀►◄▾▴●○◆◇")
_IDEOGRAPH = "[\u3040-\u30ff\u3400-\u9fff]"
_PICTOGRAM = re.compile(rf"(?!(?<=\d)[万萬億亿]){_IDEOGRAPH}")


class Label(NamedTuple):
    box: Box
    text: str
    confidence: float


class _Letter(NamedTuple):
    char: str
    x: int
    """From the line's left edge."""
    confidence: float
    spaced: bool
    """A space comes before it."""


def split_line(image: Image, box: Box, reading: LineReading, crop: Box) -> tuple[Label, ...]:
    """The labels in the line at `box`, given the reading of `crop`. Junk is left out."""
    letters = _letters(reading, crop.x0 - box.x0, box.width)
    walls = walls_in(image, box)
    inked = inked_columns(box.grow(0, 1).crop(image))
    for divider in _dividers(reading.text, letters, inked, box.height):
        walls[divider], inked[divider] = inked[divider], False
    letters = [
        item for item in letters if not (item.char == "|" and walls[max(0, item.x - 4) : item.x + 5].any())
    ]
    if not letters:
        return ()
    steps = [b.x - a.x for a, b in itertools.pairwise(letters) if not b.spaced]
    pitch = float(np.clip(np.mean(steps) if steps else 0, 0.45 * box.height, 1.0 * box.height))
    tabs = _between_tabs(letters, inked, pitch)
    groups, edges = [[letters[0]]], [0]
    for a, b in itertools.pairwise(letters):
        if (
            gap := _break_between(a, b, inked, walls, pitch)
            or tabs.get(b)
            or _change_of_surface(image, box, a, b)
        ):
            groups.append([])
            edges += gap
        groups[-1].append(b)
    spans = zip(edges[::2], [*edges[1::2], box.width], strict=True)
    found = [
        _label(group, Box(x0, box.y0, x1, box.y1), inked, pitch)
        for group, (x0, x1) in zip(groups, spans, strict=True)
    ]
    labels = [label._replace(box=label.box.shift(box.x0, 0)) for label in found]
    return tuple(label for label in labels if _is_text(image, label))


def is_ideograph(char: str) -> bool:
    return bool(re.match(_IDEOGRAPH, char))


def without_pictograms(labels: list[Label]) -> list[Label]:
    """On a screen with no Chinese or Japanese word, a lone ideograph is a misread icon."""
    if any(re.search(_IDEOGRAPH * 2, label.text) for label in labels):
        return labels
    cleaned = [label._replace(text=_PICTOGRAM.sub("", label.text).strip()) for label in labels]
    return [label for label in cleaned if label.text]


def _letters(reading: LineReading, offset: int, width: int) -> list[_Letter]:
    return [
        _Letter(char, min(max(0, round(x) + offset), width - 1), confidence, previous.isspace())
        for previous, char, x, confidence in zip(
            "." + reading.text, reading.text, reading.places, reading.confidences, strict=False
        )
        if not char.isspace()
    ]


def walls_in(image: Image, box: Box) -> NDArray[np.bool_]:
    """Columns where an upright edge runs through the line and beyond it, as a button's side does."""
    walls = np.zeros(box.width, np.bool_)
    reach = max(3, box.height // 4)
    for above, below in ((reach, 0), (0, reach)):
        strip = Box(box.x0, box.y0 - above, box.x1, box.y1 + below).crop(image)
        if len(strip) == box.height + reach:
            steps = np.diff(cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY).astype(np.int16), axis=1)
            walls[1:] |= (steps.min(axis=0) > _WALL_CONTRAST) | (steps.max(axis=0) < -_WALL_CONTRAST)
    return walls


def _break_between(
    a: _Letter, b: _Letter, inked: NDArray[np.bool_], walls: NDArray[np.bool_], pitch: float
) -> tuple[int, int] | None:
    """Where one label ends and the next begins, if they do."""
    step = b.x - a.x
    start, end = _widest_gap(inked, a.x, b.x)
    gap = (end - start) / pitch
    # The digits of a board's row have no spaces, but a line runs through each wide gap.
    is_a_cell = gap > _CELL_GAP and walls[start:end].any()
    is_a_new_word = a.char.islower() and b.char.isupper()  # as where an open list touches another label
    if not b.spaced and step < 1.4 * pitch and not (is_a_cell or is_a_new_word):
        return None
    if (b.spaced and gap > _MONOSPACED_GAP) or (gap > _LABEL_GAP and step > _LABEL_STEP * pitch and b.spaced):
        return start, end
    found = np.flatnonzero(walls[a.x + 2 : b.x - 1]) + a.x + 2
    if len(found):
        return int(found[0]), int(found[-1]) + 1
    return (a.x + round(pitch), b.x - round(pitch)) if step > _SURE_STEP * pitch else None


def _dividers(text: str, letters: list[_Letter], inked: NDArray[np.bool_], height: int) -> list[slice]:
    """The short strokes between tabs. One stands apart, and is read as a bar or as a space."""
    if sum(map(str.isalpha, text)) < _FEWEST_LETTERS:
        return []
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)).tolist()
    runs = list(zip(edges[::2], edges[1::2], strict=True))
    return [
        slice(start, end)
        for (_, before), (start, end), (after, _) in zip(runs, runs[1:], runs[2:], strict=False)
        if end - start <= 2
        and min(start - before, after - end) >= _DIVIDER_ROOM * height
        and all(item.char == "|" for item in letters if before < item.x < after)
    ]


def _between_tabs(
    letters: list[_Letter], inked: NDArray[np.bool_], pitch: float
) -> dict[_Letter, tuple[int, int]]:
    """Bare tabs begin with capitals, and stand further apart than the words of a proportional font."""
    spaces = {b: _widest_gap(inked, a.x, b.x) for a, b in itertools.pairwise(letters) if b.spaced}
    wide = {b: gap for b, gap in spaces.items() if gap[1] - gap[0] >= _TAB_GAP * pitch}
    if len(wide) < 2 or not all(b.char.isupper() for b in wide) or not all(a.char.isalpha() for a in letters):
        return {}
    pairs = [(a, b) for a, b in itertools.pairwise(letters) if not b.spaced]
    narrow = [b.x - a.x for a, b in pairs if a.char in _NARROW or b.char in _NARROW]
    return wide if len(narrow) >= 3 and np.mean(narrow) < _NARROW_STEP * pitch else {}


def _change_of_surface(image: Image, box: Box, a: _Letter, b: _Letter) -> tuple[int, int] | None:
    """A space with one plain colour behind the text on its left, and another on its right."""
    if not b.spaced or b.x <= a.x or box.y0 == 0 or box.y1 >= len(image):
        return None
    for y in (box.y0 - 1, box.y1):
        row = image[y, box.x0 : box.x1].astype(np.int16)
        left, right = row[max(0, a.x - 2 * box.height) : a.x + 1], row[b.x : b.x + 2 * box.height]
        if np.abs(left[0] - right[-1]).max() < _SURFACE_CONTRAST:
            return None
        if max(np.ptp(side, axis=0).max() for side in (left, right)) > _WALL_CONTRAST:
            return None
    edge = a.x + 1 + int(np.abs(np.diff(row[a.x : b.x + 1], axis=0)).sum(axis=1).argmax())
    return edge - 1, edge + 1


def _widest_gap(inked: NDArray[np.bool_], start: int, end: int) -> tuple[int, int]:
    columns = [start, *(np.flatnonzero(inked[start:end]) + start).tolist(), end]
    left, right = max(itertools.pairwise(columns), key=lambda pair: pair[1] - pair[0])
    return left + 1, right


def _label(letters: list[_Letter], span: Box, inked: NDArray[np.bool_], pitch: float) -> Label:
    """`span` counts its columns from the line's left edge, as the letters do."""
    chars = {letter.char for letter in letters}
    if len(letters) > 2 and letters[0].char in _SHAPES and letters[1].spaced and not chars >= {"[", "]"}:
        letters = letters[1:]
    text = "".join(" " * letter.spaced + letter.char for letter in letters).strip()
    start, end = span.x0, span.x1
    # The detector often takes in a checkbox or an icon at the front, which the recogniser then skips.
    if len(letters) > 2 and letters[0].x - start > max(2 * pitch, span.height):
        start = _widest_gap(inked, letters[0].x - round(2 * pitch), letters[0].x)[1]
        start = min(start, letters[0].x - round(pitch / 2))
    columns = (np.flatnonzero(inked[start:end]) + start).tolist() or [start, end - 1]
    box = span._replace(x0=columns[0], x1=columns[-1] + 1)
    return Label(box, text, sum(letter.confidence for letter in letters) / len(letters))


def _is_text(image: Image, label: Label) -> bool:
    text = unicodedata.normalize("NFKC", label.text)
    letters = sum(char.isalnum() for char in text)
    if label.box.area and text.casefold() in _STATES:
        return label.confidence >= _STATE_CONFIDENCE
    if not label.box.area or label.confidence < _LEAST_CONFIDENCE or text in _SHAPES:
        return False
    if not letters and not _SIGNS.issuperset(text):
        return False
    if letters > 2:
        return True
    # Any patch of texture looks like some letter or other.
    return label.confidence >= (_BUSY_CONFIDENCE if _on_texture(image, label.box) else _SHORT_CONFIDENCE)


def _on_texture(image: Image, box: Box) -> bool:
    around = rim(box.grow(2).crop(image))
    return float(np.median(distance(around, background(around)))) > _BUSY
