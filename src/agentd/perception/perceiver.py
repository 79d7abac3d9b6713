"""From a frame to an observation."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import THRESHOLD, TILE, changed_tiles
from agentd.perception.controls.detector import Finder
from agentd.perception.controls.elements import Element, Outlined, Shapes, find_elements, find_shapes
from agentd.perception.controls.merging import merge
from agentd.perception.controls.sliders import tracks_of
from agentd.perception.controls.symbols import SymbolNamer
from agentd.perception.crew import meanwhile
from agentd.perception.geometry import Box, Image
from agentd.perception.marks import Numbering
from agentd.perception.motion import difference
from agentd.perception.observation import Frame, Kind, Observation
from agentd.perception.scenes import classify
from agentd.perception.text.labels import Label
from agentd.perception.text.reader import Line, TextReader

_LARGEST_SHARE = 0.5
"""The finder takes the edge of a very small frame for a button's outline."""
_KNOWN_PICTURES = 128
_KEPT_BYTES = 64_000_000
_HOVER_SHARE = 0.1
_OTHER_SHARE = 0.004
"""Of a thumbnail. With less, it is the same screen."""


class _Found(NamedTuple):
    elements: Sequence[Element] = ()
    panels: Sequence[Box] = ()
    lines: Sequence[Line] = ()
    skimmed: NDArray[np.bool_] | None = None


class _Kept(NamedTuple):
    """A screen that was left, with all that a reading needs to go on from it."""

    layout: object
    thumbnail: Image
    pixels: Image
    cells: NDArray[np.float32]
    found: _Found


class Perceiver:
    """Remembers the last frame, and what it has found on earlier ones, so use it from one thread."""

    def __init__(self, recogniser: Path | None = None) -> None:
        """The file of a text recogniser takes the shipped one's place."""
        self.text, self.finder, self.namer = TextReader(recogniser), Finder(), SymbolNamer()
        self._numbering = Numbering()
        self._last: Observation | None = None
        self._found = self._shown = _Found()
        """What the networks last found, and what the last observation was made of."""
        self._known: dict[object, _Found] = {}
        """By each picture's checksum, the latest last."""
        self._current: _Kept | None = None
        """The screen that was last read, unless it was skimmed."""
        self._kept: list[_Kept] = []
        self._unframed: dict[tuple[Box, str], Element] = {}
        # Each tile as it was when last read, so that a slow fade adds up to a change.
        self._seen: Image = np.zeros((0, 0, 3), np.uint8)

    def reset(self) -> None:
        """Forgets all frames and the numbers."""
        self.text.reset()
        self.namer.forget()
        self._known, self._kept, self._current = {}, [], None
        self._numbering = Numbering()
        self._last = None

    def observe(
        self, frame: Frame, full_read_areas: Sequence[Box] = (), is_at_rest: bool = False
    ) -> Observation:
        """Text is never skimmed in the `full_read_areas`, nor on a picture that is known to be at rest."""
        start, search = time.perf_counter(), self.text.search
        last, self._last = self._last, None  # after an error, the next frame is read anew
        if last is None or _layout(last.frame) != _layout(frame):
            last, self._seen = None, self._seen[:0]
        if is_at_rest:
            search.note_rest()
        is_same = last is not None and last.frame.pixels is frame.pixels
        if (
            last is None
            or not is_same
            or (search.is_due(frame.time, full_read_areas) and last.skimmed is not None)
        ):
            key = _layout(frame), hashlib.sha256(np.ascontiguousarray(frame.pixels).data).digest()
            found = self._known.pop(key, None)
            # The text search must hear of a picture that stands.
            if found is None or (found is self._found and self._seen.size):
                found = self._read(frame, full_read_areas)
            if found.skimmed is None:
                self._known[key] = found
                if len(self._known) > _KNOWN_PICTURES:
                    del self._known[next(iter(self._known))]
            if last is None or found is not self._shown:
                marks, self._shown = self._numbering.assign(found.elements), found
                last = Observation(frame, marks, classify(frame, marks, found.panels), skimmed=found.skimmed)
        if is_at_rest:
            search.note_rest()
        self._last = replace(last, frame=frame, seconds=time.perf_counter() - start)
        return self._last

    def has_same_words(self, seen: Observation, frame: Frame) -> bool:
        """Whether the frame has the words of the last observation, and no others. False where in doubt.

        After a small change, such as a button's highlight, this is much quicker than `observe`.
        """
        if not (self._last and self._last.frame is seen.frame and _layout(seen.frame) == _layout(frame)):
            return False
        changed = changed_tiles(seen.frame.pixels, frame.pixels)
        if seen.skimmed is not None or changed.mean() > _HOVER_SHARE:
            return False
        return self.text.are_all(self._shown.lines, seen.frame.pixels, frame.pixels, changed)

    def read_line(self, image: Image) -> str:
        """The text of a fixed field, such as a score. It leaves the last frame and the numbers alone."""
        return self.text.read_field(image)

    def outline(self, pixels: Image, labels: Sequence[Label], shapes: Shapes | None = None) -> Outlined:
        """What contours make of the labels and of the rest."""
        elements, panels = find_elements(shapes or find_shapes(pixels), labels)
        return Outlined([self._with_digits(pixels, item) for item in elements], panels)

    def _read(self, frame: Frame, full_read_areas: Sequence[Box]) -> _Found:
        """Only where the frame differs from the one that was last read."""
        thumbnail = _thumbnail(frame.pixels)
        self._go_on_from_the_nearest(_layout(frame), thumbnail)
        current, self._current = self._current, None
        changed, goes_on = changed_tiles(self._seen, frame.pixels), bool(self._seen.size)
        if goes_on and not (changed.any() or self.text.search.is_due(frame.time, full_read_areas)):
            self._current = current
            return self._found
        finding = meanwhile(partial(self.finder.find, frame.pixels, changed if goes_on else None))
        shapes = meanwhile(partial(find_shapes, frame.pixels))
        try:
            before = self._seen if goes_on else None
            labels = self.text.read(frame.pixels, before, changed, frame.popups, frame.time, full_read_areas)
            elements, panels = self.outline(frame.pixels, labels, shapes.result())
        finally:
            found = finding.result()
        found = [item for item in found if item.box.area < _LARGEST_SHARE * frame.window.area]
        merged = merge(elements, found, partial(self.namer.looks, frame.pixels))
        merged += [*tracks_of(merged, frame.pixels)]
        self._found = _Found(
            self._steadied(merged, elements, goes_on), panels, self.text.lines, self.text.search.owed
        )
        self._remember(frame.pixels, changed)
        if self._found.skimmed is None and self.finder.cells is not None:
            self._current = _Kept(_layout(frame), thumbnail, frame.pixels, self.finder.cells, self._found)
        return self._found

    def _go_on_from_the_nearest(self, layout: object, thumbnail: Image) -> None:
        """A screen seldom comes back just as it was left, but then only the difference has to be read."""

        def distance(kept: _Kept | None) -> float:
            return (
                float(np.mean(difference(kept.thumbnail, thumbnail) > THRESHOLD))
                if kept and kept.layout == layout
                else 1
            )

        current, from_here = self._current, distance(self._current) if self._seen.size else 1
        if from_here < _OTHER_SHARE:
            return
        nearest = min(self._kept, key=distance, default=None)
        if nearest and distance(nearest) < min(from_here / 2, _HOVER_SHARE):
            self._kept = [kept for kept in self._kept if kept is not nearest]
            self._seen, self.finder.cells = nearest.pixels.copy(), nearest.cells
            self._current, self._found, self.text.lines = nearest, nearest.found, [*nearest.found.lines]
            self.text.search.owed, self._unframed = None, {}
        if current:
            self._kept.append(current._replace(cells=current.cells.copy()))
            while sum(kept.pixels.nbytes + kept.cells.nbytes for kept in self._kept) > _KEPT_BYTES:
                del self._kept[0]

    def _steadied(self, merged: list[Element], outlined: list[Element], goes_on: bool) -> list[Element]:
        """Over a moving background, the finder sees a button round a label only now and then."""
        bare = {(item.anchor, item.text) for item in outlined if item.kind is Kind.TEXT}
        earlier, self._unframed = self._unframed if goes_on else {}, {}
        for item in merged:
            if (place := (item.anchor, item.text)) in bare and item.kind not in (Kind.CHECKBOX, Kind.SLIDER):
                self._unframed[place] = earlier.get(place, item)
        return [self._unframed.get((item.anchor, item.text), item) for item in merged]

    def _with_digits(self, pixels: Image, element: Element) -> Element:
        label = self.text.read_digits(pixels, element.box) if element.kind is Kind.ICON else None
        if label is None:
            return element
        kind = Kind.TEXT if label.box.iou(element.box) > 0.5 else Kind.BUTTON
        return Element(element.box, label.text, kind, label.confidence, label.box)

    def _remember(self, pixels: Image, changed: NDArray[np.bool_]) -> None:
        if changed.all():
            self._seen = pixels.copy()
        else:
            mask = changed.view(np.uint8).repeat(TILE, axis=1).repeat(TILE, axis=0)
            cv2.copyTo(pixels, mask[: pixels.shape[0], : pixels.shape[1]], self._seen)


class FreshReader:
    """Reads a picture with no memory of the one before. Its networks load on first use."""

    def __init__(self, recogniser: Path | None = None) -> None:
        self._recogniser = recogniser

    @cached_property
    def _perceiver(self) -> Perceiver:
        return Perceiver(self._recogniser)

    def __call__(self, frame: Frame) -> Observation:
        self._perceiver.reset()
        return self._perceiver.observe(frame)


def _thumbnail(pixels: Image) -> Image:
    height, width = (max(1, side // TILE) for side in pixels.shape[:2])
    return np.asarray(
        cv2.resize(pixels[: height * TILE, : width * TILE], (width, height), interpolation=cv2.INTER_AREA)
    )


def _layout(frame: Frame) -> object:
    """What must stay the same for the last reading to be built on."""
    return frame.pixels.shape, frame.window, frame.popups
