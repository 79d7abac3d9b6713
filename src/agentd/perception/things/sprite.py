"""The pixels that a thing is drawn with each time. They find it where its blob has run into others."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image
from agentd.perception.motion import Mask

Indices = NDArray[np.intp]

_SAME = 14
"""In levels of a colour channel."""
_SAMPLES = 4
_CANDIDATES, _POINTS, _FEWEST_POINTS = 200, 36, 12
_ANCHORS = 3
_MOST_PLACES = 1200
_FEWEST_COLOURS = 2.8
"""A plainer one would be found in anything of its colour."""
SHOWS, WHOLE = 0.62, 0.88
"""Shares of its points."""


class Sprite:
    """It starts from one picture, and keeps the pixels that are the same at several other places."""

    def __init__(self, pixels: Image, box: Box, own: Mask) -> None:
        """`own` says which pixels in the box may be the thing's."""
        around = box.grow(max(box.width, box.height) // 2).intersect(Box.of(pixels)).crop(pixels)[::2, ::2]
        rows, columns = np.nonzero(own)
        colours = box.crop(pixels)[rows, columns]
        # The boldest first, since a faint pixel is found anywhere in the scenery.
        boldness = np.abs(colours - np.median(around, (0, 1))).max(1)
        order = np.argsort(-boldness)[: np.count_nonzero(boldness > _SAME)]
        order = order[:: 1 + len(order) // _CANDIDATES]
        self._colours, self._width = colours[order], pixels.shape[1]
        self._offsets = (rows[order] - box.height // 2) * self._width + columns[order] - box.width // 2
        self._misses, self._samples = np.zeros(len(order), int), 0
        self.is_learned = False

    def learn(self, pixels: Image, near: tuple[int, int], slack: int) -> bool:
        """Takes in the thing at another place. False if it has too few pixels of its own that stay."""
        if len(self._misses) < _FEWEST_POINTS:
            return False
        steps = np.arange(-slack, slack + 1)
        places = ((near[1] + steps[:, None]) * self._width + near[0] + steps).ravel()
        fits = self._fits(pixels, places)
        self._misses += ~fits[best := fits.sum(1).argmax()]
        self._offsets += places[best] - places[len(places) // 2]  # its middle is where the latest blob has it
        self._samples += 1
        kept = np.flatnonzero(self._misses == 0)
        if len(kept) < max(_FEWEST_POINTS, 0.15 * len(self._misses)):
            return False
        if self._samples < _SAMPLES:
            return True
        colours = self._colours[kept].astype(np.int16)
        alike = (np.abs(colours[:, None] - colours).max(2) <= _SAME).sum(1)
        # Each colour gets an equal share, or a shadow would outvote the thing that casts it.
        shares = np.cumsum(1 / alike)
        kept = kept[np.unique(np.searchsorted(shares, np.linspace(0, shares[-1], _POINTS)))]
        self._colours, self._offsets = self._colours[kept], self._offsets[kept]
        self.is_learned = bool(shares[-1] >= _FEWEST_COLOURS and len(kept) >= _FEWEST_POINTS)
        return self.is_learned

    def find(self, pixels: Image, among: Indices, apart: float) -> list[tuple[int, int, float]]:
        """The middle of each one that covers some of those pixels, and how much of it shows. Best first."""
        colours, places = pixels.reshape(-1, 3).take(among, 0)[None], []
        for anchor in range(0, 2 * _ANCHORS, 2):
            colour = self._colours[anchor].astype(float)
            is_like = cv2.inRange(colours, colour - _SAME, colour + _SAME)[0] > 0
            places.append(among[is_like][: _MOST_PLACES // _ANCHORS] - self._offsets[anchor])
        if not len(tried := np.concatenate(places)):
            return []
        shares, found = self._fits(pixels, tried).mean(1), list[tuple[int, int, float]]()
        for index in np.argsort(-shares)[: np.count_nonzero(shares >= SHOWS)].tolist():
            y, x = divmod(int(tried[index]), self._width)
            if all(max(abs(x - other[0]), abs(y - other[1])) > apart for other in found):
                found.append((x, y, float(shares[index])))
        return found

    def _fits(self, pixels: Image, places: Indices) -> Mask:
        """Places x points."""
        seen = pixels.reshape(-1, 3).take(places[:, None] + self._offsets, 0, mode="clip")
        gaps = cv2.absdiff(seen, np.tile(self._colours, (len(places), 1, 1)))
        return np.asarray(cv2.inRange(gaps, np.zeros(3), np.full(3, float(_SAME))) > 0)
