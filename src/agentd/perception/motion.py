"""What the picture does by itself, so that an action is not credited with it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import TILE, changed_tiles
from agentd.perception.geometry import Image
from agentd.perception.observation import Frame

BOLD = 32
"""More than a background changes through a translucent panel."""

_RESTLESS_FRAMES = 3
_BAND = 8 * TILE
_SLIGHT_SHARE = 0.002

Mask = NDArray[np.bool_]
Levels = NDArray[np.uint8]
"""Height x width."""


def strongest(difference: cv2.typing.MatLike) -> Levels:
    blue, green, red = cv2.split(difference)
    return np.asarray(cv2.max(cv2.max(blue, green), red), np.uint8)


def difference(a: Image, b: Image) -> Levels:
    return np.zeros(a.shape[:2], np.uint8) if a is b else strongest(cv2.absdiff(a, b))


class Stir(NamedTuple):
    """What differs from the frame before."""

    rows: slice
    """All other rows of pixels are the same."""
    tiles: Mask
    """Those that changed boldly."""

    @property
    def is_slight(self) -> bool:
        """As by a clock or a caret."""
        return self.rows.stop - self.rows.start <= 2 * _BAND and bool(self.tiles.mean() < _SLIGHT_SHARE)


def _changed_rows(before: Image, after: Image) -> slice | None:
    """Searches from both ends, so that a frame which changes all over is hardly read."""
    if before is after:
        return None
    if before.shape != after.shape:
        return slice(0, len(after))

    def differs(top: int) -> bool:
        return cv2.norm(before[top : top + _BAND], after[top : top + _BAND], cv2.NORM_INF) > 0

    tops = range(0, len(after), _BAND)
    if (first := next(filter(differs, tops), None)) is None:
        return None
    return slice(first, next(filter(differs, reversed(tops))) + _BAND)


class Activity:
    """When each tile last changed boldly. The tick sees every frame, so no passing sprite is missed."""

    def __init__(self) -> None:
        self._changed_at: NDArray[np.float64] = np.zeros((0, 0))

    def add(self, before: Frame | None, now: Frame) -> Stir | None:
        """None where the picture did not change at all."""
        earlier = before.pixels if before else now.pixels[:0]
        if (rows := _changed_rows(earlier, now.pixels)) is None:
            return None
        tiles = np.full(_tile_shape(now.pixels), earlier.shape != now.pixels.shape)
        if earlier.shape == now.pixels.shape:
            tiles[rows.start // TILE : rows.stop // TILE] = changed_tiles(
                earlier[rows], now.pixels[rows], BOLD
            )
        if tiles.shape != self._changed_at.shape:
            self._changed_at = np.zeros(tiles.shape)
        self._changed_at[tiles] = now.time
        return Stir(rows, tiles)

    def since(self, time: float, frame: Frame) -> Mask:
        """The frame's pixels whose tile has changed after that time."""
        return _to_pixels(self._changed_at > time, frame.pixels)


class Envelope:
    """The darkest and brightest value of every pixel over a stretch of frames."""

    def __init__(self, pixels: Image) -> None:
        self.low, self.high = pixels.copy(), pixels.copy()
        self._stirs = np.zeros(_tile_shape(pixels), np.int32)

    def add(self, pixels: Image, stir: Stir | None = None) -> None:
        """With a stir, the frame before must have been added."""
        if pixels.shape == self.low.shape:
            rows = stir.rows if stir else slice(None)
            cv2.min(self.low[rows], pixels[rows], self.low[rows])
            cv2.max(self.high[rows], pixels[rows], self.high[rows])
            if stir:
                self._stirs += stir.tiles

    def restless(self) -> Mask:
        """Pixels that changed boldly more often than a hover makes them."""
        return _to_pixels(self._stirs >= _RESTLESS_FRAMES, self.low)

    def spread(self) -> Levels:
        return difference(self.high, self.low)

    def excess(self, pixels: Image) -> Levels:
        """How far each pixel lies outside all that it was."""
        return strongest(cv2.max(cv2.subtract(pixels, self.high), cv2.subtract(self.low, pixels)))


def _tile_shape(image: Image) -> tuple[int, int]:
    return -(-image.shape[0] // TILE), -(-image.shape[1] // TILE)


def _to_pixels(tiles: Mask, image: Image) -> Mask:
    height, width = image.shape[:2]
    pixels = tiles.repeat(TILE, 0).repeat(TILE, 1)[:height, :width]
    return pixels if pixels.shape == (height, width) else np.ones((height, width), np.bool_)
