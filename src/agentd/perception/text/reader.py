"""Keeps the text of a changing picture up to date, reading as little of it as it can."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import touches
from agentd.perception.crew import each
from agentd.perception.geometry import Box, Image
from agentd.perception.text.blocky import read_blocky
from agentd.perception.text.ink import background, ink_box, lone_glyph, same_core, same_text
from agentd.perception.text.labels import Label, split_line, without_pictograms
from agentd.perception.text.networks import STRIDE, Detector, Recogniser
from agentd.perception.text.search import LineSearch, detection_scale, is_covered, reach
from agentd.perception.text.spaced import is_loose, is_upright, read_around

MAX_LINES = 400
_MOST_PIECES = 80
_LEAST_HEIGHT = 4
_SURE_DIGIT = 0.98
_WIDEST_SPACE = 1.5
"""In heights of a digit. A monospaced font comes close."""


class Line(NamedTuple):
    box: Box
    labels: tuple[Label, ...]


class TextReader:
    def __init__(self, recogniser: Path | None = None) -> None:
        self.detector, self.recogniser = Detector(), Recogniser(recogniser)
        self.search = LineSearch(self.detector)
        self.lines: list[Line] = []
        blank = np.zeros((2 * STRIDE, 4 * STRIDE, 3), np.uint8)
        self.detector.cores(blank)
        self.recogniser.read(blank)

    def reset(self) -> None:
        self.lines = []
        self.search.reset()
        self.recogniser.forget()

    def read(
        self,
        image: Image,
        before: Image | None,
        changed: NDArray[np.bool_],
        popups: Sequence[Box],
        time: float = 0.0,
        full_read_areas: Sequence[Box] = (),
    ) -> list[Label]:
        """All the labels on the image. `before` is the one last read; None has everything read anew."""
        if before is None:
            self.search.reset()
        kept, lost = ([], []) if before is None else _sort_out(self.lines, before, image, changed)
        known = [line.box for line in kept]
        cores = self.search.cores(image, changed, lost, known, time, full_read_areas)
        pieces = [piece for core in cores for piece in _cut_at_popups(core, popups, Box.of(image))]
        pieces = sorted(pieces, key=lambda piece: -piece[0].area)[:MAX_LINES]
        pieces = [piece for piece in pieces if not is_covered(piece[0], known)]
        fresh = each(lambda piece: self._read_line(image, *piece), pieces)
        self.lines = _without_repeats(fresh + kept)
        self._gather(image, [(core, line) for (core, _), line in zip(pieces, fresh, strict=True)])
        return without_pictograms([label for line in self.lines for label in line.labels])

    def are_all(self, lines: Sequence[Line], before: Image, image: Image, changed: NDArray[np.bool_]) -> bool:
        """Whether those lines of an earlier picture are still all the text. It remembers nothing."""
        kept, lost = _sort_out(lines, before, image, changed)
        return not (lost or self.search.finds_more(before, image, changed, [line.box for line in kept]))

    def read_field(self, image: Image) -> str:
        """The text in a small region, wherever in the region it lies."""
        if not image.size or not np.ptp(image, axis=(0, 1)).any():
            return ""
        if number := read_blocky(image, self.recogniser.read):
            return number
        # The detector needs some room around a line.
        margin = STRIDE // 4
        framed: Image = np.asarray(
            cv2.copyMakeBorder(
                image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=background(image)
            )
        )
        cores = self.detector.cores(framed, detection_scale(Box.of(framed).area))
        lines = [self._read_line(framed, core, Box.of(framed)) for core in cores]
        labels = [label for line in _without_repeats(lines) for label in line.labels]
        if not labels:
            labels = list(self._read_line(framed, Box.of(image).shift(margin, margin), Box.of(framed)).labels)
        return _spaced([labels[index] for index in reading_order([label.box for label in labels])])

    def read_digits(self, image: Image, box: Box) -> Label | None:
        """The number in a small figure or tile. The detector overlooks some digits that stand alone."""
        for patch in (box.grow(2), box.grow(-max(2, min(box.width, box.height) // 8))):
            if glyph := lone_glyph(image, patch):
                reading = self.recogniser.read(glyph.grow(glyph.height // 4 + 1).intersect(patch).crop(image))
                # A nought is too much like a box or a ring.
                if re.fullmatch("[1-9][0-9]?", reading.text) and min(reading.confidences) >= _SURE_DIGIT:
                    return Label(glyph, reading.text, min(reading.confidences))
        return None

    def _gather(self, image: Image, fresh: list[tuple[Box, Line]]) -> None:
        """Puts one line in the place of the pieces of a label that is spaced out, stacked or turned."""
        pieces = [
            core if is_upright(core) else line.box
            for core, line in sorted(fresh, key=lambda pair: not pair[1].labels)
            if is_upright(core) or is_loose(line.box, " ".join(label.text for label in line.labels))
        ]
        done: list[Box] = []
        for piece in pieces[:_MOST_PIECES]:
            if any(box.contains(piece.centre) for box in done):
                continue
            others = [label for line in self.lines for label in line.labels]
            whole = read_around(image, piece, others, self.recogniser.read)
            if whole is None:
                continue
            room = whole.box.grow(min(whole.box.width, whole.box.height) // 2)
            if any(o.box.shared(whole.box) and o.box.share_inside(room) < 0.5 for o in others):
                continue  # it runs through other words
            done.append(whole.box)
            rest = [
                line._replace(labels=tuple(o for o in line.labels if not o.box.shared(whole.box)))
                for line in self.lines
                if not room.contains(line.box.centre) or any(not o.box.shared(room) for o in line.labels)
            ]
            self.lines = [Line(whole.box, (whole,)), *rest]

    def _read_line(self, image: Image, core: Box, bounds: Box) -> Line:
        box = ink_box(image, core, bounds)
        if box.height < _LEAST_HEIGHT or not box.width:
            return Line(core, ())
        crop = box.grow(max(2, round(0.25 * box.height)), max(2, round(0.2 * box.height))).intersect(bounds)
        return Line(box, split_line(image, box, self.recogniser.read(crop.crop(image)), crop))


def _sort_out(
    lines: Sequence[Line], before: Image, image: Image, changed: NDArray[np.bool_]
) -> tuple[list[Line], list[Box]]:
    """The lines that still stand, and the places of those with text that do not."""
    kept, lost = [], []
    for line in lines:
        # What was no text, such as a row of icons, is kept so that it is not read again.
        same = same_text if line.labels else same_core
        if not touches(changed, reach(line.box)) or same(before, image, line.box):
            kept.append(line)
        elif line.labels:
            lost.append(line.box)
    return kept, lost


def reading_order(boxes: Sequence[Box]) -> list[int]:
    """Indices: row by row, left to right."""
    rows: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda i: boxes[i].centre.y):
        box, first = boxes[index], boxes[rows[-1][0]] if rows else None
        if first and box.centre.y - first.centre.y <= min(box.height, first.height) / 2:
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda i: boxes[i].x0)]


def _spaced(labels: list[Label]) -> str:
    """Two spaces part labels that stand apart, so that 5 above 120 does not read as 5 120."""
    text = labels[0].text if labels else ""
    for (before, *_), (box, words, _) in itertools.pairwise(labels):
        goes_on = before.y0 < box.centre.y < before.y1 and box.x0 - before.x1 <= _WIDEST_SPACE * box.height
        text += (" " if goes_on else "  ") + words
    return text


def _cut_at_popups(core: Box, popups: Sequence[Box], whole: Box) -> list[tuple[Box, Box]]:
    """The core's piece on each window, with the bounds of what shows of that window along this row."""
    crossed = [popup for popup in popups if popup.y0 <= core.centre.y < popup.y1]
    sides = sorted({whole.x0, whole.x1, *(x for popup in crossed for x in (popup.x0, popup.x1))})
    spans = [
        (next((popup for popup in reversed(crossed) if popup.x0 <= x0 < popup.x1), whole), x0, x1)
        for x0, x1 in itertools.pairwise(sides)
    ]
    pieces = []
    for window, group in itertools.groupby(spans, key=lambda span: span[0]):
        run = list(group)
        bounds = Box(run[0][1], window.y0, run[-1][2], window.y1).intersect(whole)
        piece = core.intersect(bounds)
        if piece.area and (piece == core or piece.width >= core.height / 2):
            pieces.append((piece, bounds))
    return pieces


def _without_repeats(lines: list[Line]) -> list[Line]:
    """Of two lines in one place, the one with text, else the earlier."""
    done: list[Line] = []
    for line in sorted(lines, key=lambda line: not line.labels):
        if all(line.box.share_inside(other.box) < 0.6 for other in done):
            done.append(line)
    return done
