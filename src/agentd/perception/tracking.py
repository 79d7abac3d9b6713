"""Follows a patch of the picture from frame to frame."""

import math
from collections import deque

import cv2
import numpy as np

from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Frame

# Close by, a hover effect or the game's cursor may spoil the match. Far off, only a near copy will do.
_NEAR_MATCH, _FAR_MATCH, _TWIN_MARGIN = 0.6, 0.8, 0.02
_FLAT_LEVELS = 8
_NEAR_PX = 12
_PIXELS_A_SECOND = 900
_MEMORY_S = 0.2


class Tracker:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._shape = frame.pixels.shape
        self.box = box.intersect(Box.of(frame.pixels))
        self._patch = _grey(self.box.crop(frame.pixels))
        self._trail = deque([(frame.time, self.box.centre)])

    @property
    def seen_at(self) -> float:
        return self._trail[-1][0]

    def find(self, frame: Frame) -> bool:
        """Moves `box` to where the patch is on that frame. False where it is not to be seen."""
        if frame.pixels.shape != self._shape or np.ptp(self._patch) < _FLAT_LEVELS:
            return False
        expected = self.box.shift(*self.drift(frame.time))
        reach = _NEAR_PX + round(_PIXELS_A_SECOND * (frame.time - self.seen_at))
        score, box = self._search(frame.pixels, expected, _NEAR_PX)
        if score < 1 - _TWIN_MARGIN:
            far_score, far_box = self._search(frame.pixels, expected, reach)
            score, box = (far_score, far_box) if far_score >= max(_FAR_MATCH, score) else (score, box)
        if score < _NEAR_MATCH:
            return False
        self.box = box
        self._trail.append((frame.time, box.centre))
        while len(self._trail) > 2 and frame.time - self._trail[1][0] >= _MEMORY_S:
            self._trail.popleft()
        return True

    def drift(self, time: float) -> Point:
        """How far it will have gone by then from where it was last seen, at its recent pace."""
        (began, first), (ended, last) = self._trail[0], self._trail[-1]
        share = (time - ended) / (ended - began) if ended > began else 0
        return Point(round((last.x - first.x) * share), round((last.y - first.y) * share))

    def _search(self, pixels: Image, expected: Box, reach: int) -> tuple[float, Box]:
        """The best match, and among twins the nearest."""
        area = expected.grow(reach).intersect(Box.of(pixels))
        if area.width < expected.width or area.height < expected.height:
            return 0.0, expected
        scores = np.asarray(cv2.matchTemplate(_grey(area.crop(pixels)), self._patch, cv2.TM_CCOEFF_NORMED))
        best, peaks = float(scores.max()), scores == cv2.dilate(scores, np.ones((5, 5), np.uint8))
        if not best >= _NEAR_MATCH:
            return 0.0, expected
        places = np.argwhere(peaks & (scores >= best - _TWIN_MARGIN)) + np.array([area.y0, area.x0])
        y, x = min(places.tolist(), key=lambda place: math.dist(place, (expected.y0, expected.x0)))
        return best, expected.shift(x - expected.x0, y - expected.y0)


def _grey(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
