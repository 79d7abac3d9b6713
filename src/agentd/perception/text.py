"""Keeps the text of a changing picture up to date, reading as little of it as it can."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import changed_boxes, changed_tiles, merge_boxes, touches
from agentd.perception.geometry import Box, Image
from agentd.perception.text_ink import background, ink_box, lone_glyph, same_text
from agentd.perception.text_labels import Label, split_line, without_pictograms
from agentd.perception.text_networks import CALL_PIXELS, STRIDE, Detector, Recogniser

MAX_DETECTED_PIXELS = 1920 * 1200
"""More than this is scaled down for detection. Recognition always sees every pixel."""
MAX_LINES = 400
_CONTEXT = 24
_MUCH_CHANGE, _WORTH_THE_WHOLE = 0.1, 0.7
_LEAST_HEIGHT = 4
_SURE_DIGIT = 0.98


class _Line(NamedTuple):
    box: Box
    labels: tuple[Label, ...]


class TextReader:
    def __init__(self) -> None:
        self.detector, self.recogniser = Detector(), Recogniser()
        self._lines: list[_Line] = []
        blank = np.zeros((2 * STRIDE, 4 * STRIDE, 3), np.uint8)
        self.detector.cores(blank)
        self.recogniser.read(blank)

    def reset(self) -> None:
        self._lines = []
        self.recogniser.forget()

    def read(
        self, image: Image, before: Image | None, changed: NDArray[np.bool_], popups: Sequence[Box]
    ) -> list[Label]:
        """All the labels on the image. `before` is the one last read; None has everything read anew."""
        old = [] if before is None else self._lines
        near = [line.box for line in old if touches(changed, _reach(line.box))]
        kept = [
            line
            for line in old
            if line.box not in near
            or (line.labels and before is not None and same_text(before, image, line.box))
        ]
        cores = self._detect(image, changed_boxes(_with_detail(image, changed)), near)
        pieces = [piece for core in cores for piece in _cut_at_popups(core, popups, Box.of(image))]
        fresh = [
            self._read_line(image, core, bounds)
            for core, bounds in sorted(pieces, key=lambda piece: -piece[0].area)[:MAX_LINES]
            if not _is_covered(core, kept)
        ]
        self._lines = _without_repeats(fresh + kept)
        return without_pictograms([label for line in self._lines for label in line.labels])

    def read_field(self, image: Image) -> str:
        """The text in a small region, wherever in the region it lies."""
        if not image.size or not np.ptp(image, axis=(0, 1)).any():
            return ""
        # The detector needs some room around a line.
        margin = STRIDE // 4
        framed: Image = np.asarray(
            cv2.copyMakeBorder(
                image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=background(image)
            )
        )
        cores = self.detector.cores(framed, _scale(Box.of(framed).area))
        lines = [self._read_line(framed, core, Box.of(framed)) for core in cores]
        labels = [label for line in _without_repeats(lines) for label in line.labels]
        if not labels:
            labels = list(self._read_line(framed, Box.of(image).shift(margin, margin), Box.of(framed)).labels)
        return " ".join(labels[index].text for index in reading_order([label.box for label in labels]))

    def read_digits(self, image: Image, box: Box) -> Label | None:
        """The number in a small figure or tile. The detector overlooks some digits that stand alone."""
        for patch in (box.grow(2), box.grow(-max(2, min(box.width, box.height) // 8))):
            if glyph := lone_glyph(image, patch):
                reading = self.recogniser.read(glyph.grow(glyph.height // 4 + 1).intersect(patch).crop(image))
                # A nought is too much like a box or a ring.
                if re.fullmatch("[1-9][0-9]?", reading.text) and min(reading.confidences) >= _SURE_DIGIT:
                    return Label(glyph, reading.text, min(reading.confidences))
        return None

    def _detect(self, image: Image, changes: list[Box], near: list[Box]) -> list[Box]:
        """The cores of the lines that meet a change, or an old line near one."""
        whole = Box.of(image)
        wanted = changes + near
        context = round(_CONTEXT / _scale(whole.area))
        reaches = [*changes, *map(_reach, near)]
        areas = merge_boxes([box.grow(context).intersect(whole) for box in reaches], CALL_PIXELS)
        if sum(area.area + CALL_PIXELS for area in areas) > _WORTH_THE_WHOLE * whole.area:
            areas = [whole]
        scale = _scale(sum(area.area for area in areas))
        return [core for area in areas for core in self._detect_in(image, area, wanted, scale)]

    def _detect_in(self, image: Image, area: Box, wanted: list[Box], scale: float) -> list[Box]:
        """Grows the area until none of its lines is cut."""
        whole = Box.of(image)
        while True:
            found = [core.shift(area.x0, area.y0) for core in self.detector.cores(area.crop(image), scale)]
            cores = [core for core in found if any(_reach(core).intersect(box).area for box in wanted)]
            needed = [_reach(core).grow(0, core.height // 2).intersect(whole) for core in cores]
            cut = [box for box in needed if box.intersect(area) != box]
            if not cut:
                return cores
            for box in cut:
                area = area.union(box.grow(box.width, box.height).intersect(whole))

    def _read_line(self, image: Image, core: Box, bounds: Box) -> _Line:
        box = ink_box(image, core, bounds)
        if box.height < _LEAST_HEIGHT or not box.width:
            return _Line(core, ())
        crop = box.grow(max(2, round(0.25 * box.height)), max(2, round(0.2 * box.height))).intersect(bounds)
        return _Line(box, split_line(image, box, self.recogniser.read(crop.crop(image)), crop))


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


def _scale(pixels: int) -> float:
    return min(1.0, math.sqrt(MAX_DETECTED_PIXELS / max(1, pixels)))


def _with_detail(image: Image, changed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Leaves out plain areas. They cost time, and a lone line gets lost among a great deal of them."""
    if changed.mean() < _MUCH_CHANGE:
        return changed
    shifted = cv2.copyMakeBorder(image, 2, 0, 2, 0, cv2.BORDER_REPLICATE)[:-2, :-2]
    return changed & changed_tiles(image, np.asarray(shifted))


def _reach(box: Box) -> Box:
    """Where a change could add to the line."""
    return box.grow(box.height, 2)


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


def _is_covered(core: Box, lines: list[_Line]) -> bool:
    """Whether lines already read account for the core, from end to end."""
    row = [line.box for line in lines if line.box.intersect(core).height > core.height / 2]
    row = [box for box in row if box.intersect(core).area]
    if not row:
        return False
    ends = max(min(box.x0 for box in row) - core.x0, core.x1 - max(box.x1 for box in row))
    bare = core.width - sum(box.intersect(core).width for box in row)
    return ends <= core.height / 2 and bare <= 2 * core.height * len(row)


def _without_repeats(lines: list[_Line]) -> list[_Line]:
    """Of two lines in one place, the one with text, else the earlier."""
    done: list[_Line] = []
    for line in sorted(lines, key=lambda line: not line.labels):
        if all(line.box.share_inside(other.box) < 0.6 for other in done):
            done.append(line)
    return done
