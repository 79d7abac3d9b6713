"""How far the game's camera has moved between two frames."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.motion import Levels

Shift = tuple[float, float]

_CHANGED = 0.006
"""A smaller share of changed pixels is no scrolling."""
_POINTS_ACROSS = 14
_KEEP_POINTS = 6
_STILL = 0.12
_SLOW = 0.8
_AGREE = 0.45
_FEWEST_POINTS = 7
_LAYER_SHARE = 0.2
_SPREAD = 0.62
"""Of the width and the height. A formation of sprites covers less."""


class Scrolling:
    def __init__(self) -> None:
        self._grey: Levels | None = None
        self._points: NDArray[np.float32] = np.zeros((0, 2), np.float32)
        self._uses = _KEEP_POINTS
        self._last: Shift = 0.0, 0.0

    def shift(self, grey: Levels) -> Shift:
        """By how much the scenery has moved on the picture since the last call."""
        before, self._grey = self._grey, grey
        self._last = self._between(before, grey)
        return self._last

    def _between(self, before: Levels | None, grey: Levels) -> Shift:
        if before is None or min(grey.shape) < _POINTS_ACROSS:
            return 0.0, 0.0
        _, changed = cv2.threshold(cv2.absdiff(before, grey), 3, 1, cv2.THRESH_BINARY)
        if cv2.countNonZero(changed) < _CHANGED * grey.size:
            return 0.0, 0.0
        self._uses += 1
        if self._uses >= _KEEP_POINTS:
            self._points, self._uses = _corners(before), 0
        if len(self._points) < _FEWEST_POINTS:
            return 0.0, 0.0
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
        # From where a steady camera would have put them, since tiles match at many places.
        guess, flags = self._points + np.array(self._last, np.float32), cv2.OPTFLOW_USE_INITIAL_FLOW
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            before, grey, self._points, guess, winSize=(9, 9), maxLevel=2, criteria=stop, flags=flags
        )
        kept = np.asarray(found).ravel() > 0
        shift = _consensus(self._points[kept], (moved - self._points)[kept], grey.shape[::-1])
        self._points += np.array(shift, np.float32)  # or they would slide off their corners, onto flat ground
        if 0 < np.hypot(*shift) < _SLOW:  # water and clouds drift too, behind sharp things that stay
            after = cv2.warpAffine(
                before, np.c_[np.eye(2), shift], grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE
            )
            return shift if cv2.norm(after, grey) < cv2.norm(before, grey) else (0.0, 0.0)
        return shift


def _corners(grey: Levels) -> NDArray[np.float32]:
    """Spread evenly, so that each part of the picture has one vote."""
    half = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    corners = cv2.goodFeaturesToTrack(half, 110, 0.0005, max(half.shape) / _POINTS_ACROSS)
    return np.asarray(() if corners is None else corners * 2, np.float32).reshape(-1, 2)


def _consensus(points: NDArray[np.float32], flows: NDArray[np.float32], size: tuple[int, ...]) -> Shift:
    lengths = np.hypot(*flows.T)
    moving = lengths > _STILL
    still, points, flows, lengths = np.sum(~moving), points[moving], flows[moving], lengths[moving]
    agrees = (
        np.maximum(*(np.abs(each[:, None] - each) for each in flows.T))
        < np.minimum(_AGREE, 0.25 * lengths)[:, None]
    )
    layers = np.flatnonzero(agrees.sum(1) >= max(_FEWEST_POINTS, _LAYER_SHARE * len(moving)))
    if not len(layers):
        return 0.0, 0.0
    # Of several layers, the ground that the player walks on moves fastest.
    shift = np.median(flows[agrees[layers[lengths[layers].argmax()]]], 0)
    along = flows @ shift > 0.95 * lengths * np.hypot(*shift)
    if along.sum() <= still or np.any(np.ptp(points[along], axis=0) < _SPREAD * np.array(size)):
        return 0.0, 0.0
    return float(shift[0]), float(shift[1])
