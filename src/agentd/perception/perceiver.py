"""From a frame to an observation."""

import time
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import TILE, changed_tiles
from agentd.perception.elements import Element, find_elements
from agentd.perception.geometry import Image
from agentd.perception.marks import Numbering
from agentd.perception.observation import Frame, Kind, Observation
from agentd.perception.scenes import classify
from agentd.perception.text import TextReader


class Perceiver:
    """Remembers the last frame, so use it from one thread."""

    def __init__(self) -> None:
        self.text = TextReader()
        self._numbering = Numbering()
        self._last: Observation | None = None
        # Each tile as it was when last read, so that a slow fade adds up to a change.
        self._seen: Image = np.zeros((0, 0, 3), np.uint8)

    def reset(self) -> None:
        """Forgets the last frame and the numbers."""
        self.text.reset()
        self._numbering = Numbering()
        self._last = None

    def observe(self, frame: Frame) -> Observation:
        start = time.perf_counter()
        last, self._last = self._last, None  # after an error, the next frame is read anew
        if last is None or _layout(last.frame) != _layout(frame):
            last, self._seen = None, self._seen[:0]
        changed = changed_tiles(self._seen, frame.pixels)
        if last is None or changed.any():
            labels = self.text.read(frame.pixels, self._seen if last else None, changed, frame.popups)
            elements, panels = find_elements(frame.pixels, labels)
            marks = self._numbering.assign([self._with_digits(frame.pixels, item) for item in elements])
            last = Observation(frame, marks, classify(frame, marks, panels))
            self._remember(frame.pixels, changed)
        self._last = replace(last, frame=frame, seconds=time.perf_counter() - start)
        return self._last

    def read_line(self, image: Image) -> str:
        """The text of a fixed field, such as a score. It leaves the last frame and the numbers alone."""
        return self.text.read_field(image)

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


def _layout(frame: Frame) -> object:
    """What must stay the same for the last reading to be built on."""
    return frame.pixels.shape, frame.window, frame.popups
