"""What the picture does by itself, so that an action is not credited with it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import TILE, changed_tiles
from agentd.perception.geometry import Image
from agentd.perception.observation import Frame

BOLD = 32
"""More than a background changes through a translucent panel."""

_RESTLESS_FRAMES = 3

Mask = NDArray[np.bool_]
Levels = NDArray[np.uint8]
"""Height x width."""


def strongest(difference: cv2.typing.MatLike) -> Levels:
    blue, green, red = cv2.split(difference)
    return np.asarray(cv2.max(cv2.max(blue, green), red), np.uint8)


def difference(a: Image, b: Image) -> Levels:
    return strongest(cv2.absdiff(a, b))


class Activity:
    """When each tile last changed boldly. The tick sees every frame, so no passing sprite is missed."""

    def __init__(self) -> None:
        self._changed_at: NDArray[np.float64] = np.zeros((0, 0))

    def add(self, before: Frame | None, now: Frame) -> Mask | None:
        """The tiles that changed boldly, or None where the picture did not change at all."""
        if (
            before
            and before.pixels.shape == now.pixels.shape
            and not cv2.norm(before.pixels, now.pixels, cv2.NORM_INF)
        ):
            return None
        tiles = changed_tiles(before.pixels if before else now.pixels[:0], now.pixels, BOLD)
        if tiles.shape != self._changed_at.shape:
            self._changed_at = np.zeros(tiles.shape)
        self._changed_at[tiles] = now.time
        return tiles

    def since(self, time: float, frame: Frame) -> Mask:
        """The frame's pixels whose tile has changed after that time."""
        return _to_pixels(self._changed_at > time, frame.pixels)


class Envelope:
    """The darkest and brightest value of every pixel over a stretch of frames."""

    def __init__(self, pixels: Image) -> None:
        self.low, self.high = pixels.copy(), pixels.copy()
        self._stirs = np.zeros((-(-pixels.shape[0] // TILE), -(-pixels.shape[1] // TILE)), np.int32)

    def add(self, pixels: Image, tiles: Mask | None = None) -> None:
        if pixels.shape == self.low.shape:
            cv2.min(self.low, pixels, self.low)
            cv2.max(self.high, pixels, self.high)
            if tiles is not None:
                self._stirs += tiles

    def restless(self) -> Mask:
        """Pixels that changed boldly more often than a hover makes them."""
        return _to_pixels(self._stirs >= _RESTLESS_FRAMES, self.low)

    def spread(self) -> Levels:
        return difference(self.high, self.low)

    def excess(self, pixels: Image) -> Levels:
        """How far each pixel lies outside all that it was."""
        return strongest(cv2.max(cv2.subtract(pixels, self.high), cv2.subtract(self.low, pixels)))


def _to_pixels(tiles: Mask, image: Image) -> Mask:
    height, width = image.shape[:2]
    pixels = tiles.repeat(TILE, 0).repeat(TILE, 1)[:height, :width]
    return pixels if pixels.shape == (height, width) else np.ones((height, width), np.bool_)
