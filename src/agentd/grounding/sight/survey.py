"""One pass of the model over a frame. It serves any number of descriptions."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.grounding.sight.sight import Sight, resized
from agentd.inference.imagetext.towers import PATCH, TILE, Floats
from agentd.perception.geometry import Box, Image, Point

TILES = 15
MOST_ZOOM = 2
CHANGED_LEVELS = 16
"""A patch has changed if its pixels differ by this on average, which rippling water does not."""
LEAST_DROP, DROP_SHARE = 0.015, 0.3
"""A thing ends where the score has dropped by this much from its peak."""
CLEARANCE = np.ones((5, 5), np.uint8)


class Peak(NamedTuple):
    score: float
    point: Point
    box: Box


class Survey:
    def __init__(self, sight: Sight) -> None:
        self._sight = sight
        self._picture: Image = np.zeros((0, 0, 3), np.uint8)
        self._values: Floats = np.zeros((0, 0, 0), np.float32)
        self._embeddings = self._values

    def scores(self, look: str, pixels: Image) -> Floats:
        """A map of the whole picture, with one score for each patch."""
        self._update(resized(pixels, _size(Box.of(pixels))))
        return smoothed(self._sight.score(look, self._embeddings))

    def likenesses(self, points: Sequence[Point], to: Point, frame: Box) -> list[float]:
        """From -1 to 1, on the picture that was scored last. What all its places share is left out."""
        rows, columns = self._embeddings.shape[:2]
        places = [
            self._embeddings[y * rows // frame.height, x * columns // frame.width] for x, y in (to, *points)
        ]
        own = np.array(places) - self._embeddings.mean(axis=(0, 1))
        own /= np.linalg.norm(own, axis=1, keepdims=True) + 1e-9
        return list((own[1:] @ own[0]).tolist())

    def _update(self, picture: Image) -> None:
        fresh = picture.shape != self._picture.shape
        rows, columns = range(0, picture.shape[0], TILE), range(0, picture.shape[1], TILE)
        tiles = [Box(x, y, x + TILE, y + TILE) for y, x in product(rows, columns)]
        stale = [tile for tile in tiles if fresh or _differs(tile.crop(picture), tile.crop(self._picture))]
        seen = [self._sight.values(tile.crop(picture)) for tile in stale]
        if not seen:
            return
        if fresh:
            shape, width = (len(picture) // PATCH, picture.shape[1] // PATCH), seen[0].shape[2]
            self._picture, self._values = picture.copy(), np.zeros((*shape, width), np.float32)
            self._embeddings = np.zeros((*shape, width + 1), np.float32)
        touched = np.zeros(self._values.shape[:2], np.bool_)
        for tile, values in zip(stale, seen, strict=True):
            patches = Box(*(edge // PATCH for edge in tile))
            tile.crop(self._picture)[:], patches.crop(self._values)[:] = tile.crop(picture), values
            patches.grow(1).crop(touched)[:] = True
        self._embeddings[touched] = self._sight.embed(with_neighbours(self._values)[touched])


def with_neighbours(values: Floats) -> Floats:
    """The mean over each patch and the eight around it. One patch alone is too noisy."""
    padded = np.pad(values, ((1, 1), (1, 1), (0, 0)), "edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return np.asarray((rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9, np.float32)


def smoothed(scores: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(scores, (3, 3), 0), np.float32)


def peaks(scores: Floats, area: Box, allowed: NDArray[np.bool_] | None = None) -> Iterator[Peak]:
    """The separate things on a map of that area, best first."""
    free = np.ones(scores.shape, np.bool_) if allowed is None else allowed.copy()
    step = np.array([area.width / scores.shape[1], area.height / scores.shape[0]])
    while free.any():
        top = np.unravel_index(np.where(free, scores, -np.inf).argmax(), scores.shape)
        floor = scores[top] - max(LEAST_DROP, DROP_SHARE * scores[top])
        parts = cv2.connectedComponents(((scores >= floor) & free).astype(np.uint8))[1]
        own = parts == parts[top]
        cells = np.argwhere(own)[:, ::-1]
        middle = np.average(cells, axis=0, weights=(scores[own] - floor) ** 2 + 1e-12)
        if not own[round(middle[1]), round(middle[0])]:  # a river bends around its middle
            middle = cells[np.hypot(*(cells - middle).T).argmin()]
        point, low, high = (
            (at * step + area[:2]).astype(int).tolist()
            for at in (middle + 0.5, cells.min(0), cells.max(0) + 1)
        )
        yield Peak(float(scores[top]), Point(*point), Box(*low, *high))
        free &= cv2.dilate(own.astype(np.uint8), CLEARANCE) == 0


def _size(frame: Box) -> tuple[int, int]:
    scale = min(MOST_ZOOM / TILE, (TILES / frame.area) ** 0.5)
    rows = min(TILES, max(1, round(scale * frame.height)))
    columns = max(1, min(TILES // rows, round(rows * frame.width / frame.height)))
    return columns * TILE, rows * TILE


def _differs(new: Image, old: Image) -> bool:
    by_patch = resized(np.asarray(cv2.absdiff(new, old), np.uint8), (TILE // PATCH, TILE // PATCH))
    return bool(by_patch.max() > CHANGED_LEVELS)
