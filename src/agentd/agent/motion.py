"""What the picture does by itself, so that an action is not credited with it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Image

Levels = NDArray[np.uint8]
"""Height x width."""


def strongest(difference: cv2.typing.MatLike) -> Levels:
    blue, green, red = cv2.split(difference)
    return np.asarray(cv2.max(cv2.max(blue, green), red), np.uint8)


def difference(a: Image, b: Image) -> Levels:
    return strongest(cv2.absdiff(a, b))


class Envelope:
    """The darkest and brightest value of every pixel over a stretch of frames."""

    def __init__(self, pixels: Image) -> None:
        self.low, self.high = pixels.copy(), pixels.copy()

    def add(self, pixels: Image) -> None:
        if pixels.shape == self.low.shape:
            cv2.min(self.low, pixels, self.low)
            cv2.max(self.high, pixels, self.high)

    def spread(self) -> Levels:
        return difference(self.high, self.low)

    def excess(self, pixels: Image) -> Levels:
        """How far each pixel lies outside all that it was."""
        return strongest(cv2.max(cv2.subtract(pixels, self.high), cv2.subtract(self.low, pixels)))
