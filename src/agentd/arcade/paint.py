"""Sprites, textures and writing, from which the games' art is made."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from agentd.arcade.game import Picture

_FINE = 4  # shapes are drawn this much larger and shrunk, which smooths their edges


def bgr(colour: str) -> tuple[int, int, int]:
    red, green, blue = ImageColor.getrgb(colour)[:3]
    return blue, green, red


class Sprite:
    def __init__(self, image: Image.Image) -> None:
        pixels = np.asarray(image.convert("RGBa"))
        self._colour = np.ascontiguousarray(pixels[..., 2::-1])
        self._clear = np.repeat(255 - pixels[..., 3:], 3, axis=2)

    def put(self, picture: Picture, x: float, y: float) -> None:
        """Draws the sprite with its middle on that point."""
        height, width = self._clear.shape[:2]
        left, top = round(x - width / 2), round(y - height / 2)
        x0, y0 = max(left, 0), max(top, 0)
        x1, y1 = min(left + width, picture.shape[1]), min(top + height, picture.shape[0])
        if x0 < x1 and y0 < y1:
            part, under = np.s_[y0 - top : y1 - top, x0 - left : x1 - left], picture[y0:y1, x0:x1]
            under[:] = cv2.add(cv2.multiply(under, self._clear[part], scale=1 / 255), self._colour[part])


class Sketch:
    """Shapes on a clear sheet. A box is left, top, right and bottom; `edge` is the colour of an outline."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGBA", (width * _FINE, height * _FINE))
        self._pen = ImageDraw.Draw(self._image)

    def oval(self, box: Sequence[float], fill: str, edge: str | None = None) -> Self:
        self._pen.ellipse([n * _FINE for n in box], fill, edge, _FINE * 3 // 2)
        return self

    def slab(self, box: Sequence[float], fill: str, edge: str | None = None, radius: float = 3) -> Self:
        self._pen.rounded_rectangle([n * _FINE for n in box], radius * _FINE, fill, edge, _FINE * 3 // 2)
        return self

    def shape(self, corners: Sequence[float], fill: str) -> Self:
        self._pen.polygon([n * _FINE for n in corners], fill)
        return self

    def eye(self, x: float, y: float, radius: float = 4) -> Self:
        pupil = radius / 2
        self.oval((x - radius, y - radius, x + radius, y + radius), "#ffffff")
        return self.oval((x - pupil, y - pupil, x + pupil, y + pupil * 1.4), "#1b1b2b")

    def sprite(self, mirrored: bool = False) -> Sprite:
        image = self._image.convert("RGBa").reduce(_FINE)
        return Sprite(image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else image)


def clouds(seed: int, width: int, height: int, grain: int) -> NDArray[np.float32]:
    """Smooth noise from 0 to 1 in blobs of `grain` pixels. It tiles if `grain` divides the size."""
    coarse = np.random.default_rng(seed).random((height // grain, width // grain), np.float32)
    size = (width + 4 * grain, height + 4 * grain)
    fine = cv2.resize(np.pad(coarse, 2, "wrap"), size, interpolation=cv2.INTER_CUBIC)
    return np.clip(fine[2 * grain : -2 * grain, 2 * grain : -2 * grain], 0, 1).astype(np.float32)


def shaded(share: NDArray[np.floating], first: str, last: str) -> Picture:
    """A picture that has the first colour where `share` is 0, and the last where it is 1."""
    colours = np.linspace(bgr(first), bgr(last), 256).astype(np.uint8)[:, None]
    return np.asarray(cv2.applyColorMap((share * 255).astype(np.uint8), colours), np.uint8)


def fade(width: int, height: int, top: str, bottom: str) -> Picture:
    return shaded(np.linspace(0, 1, height)[:, None].repeat(width, axis=1), top, bottom)


def write(picture: Picture, text: str) -> None:
    """Writes the score on a plate in the top left corner."""
    font, size = cv2.FONT_HERSHEY_DUPLEX, 0.7
    (width, _), _ = cv2.getTextSize(text, font, size, 1)
    cv2.rectangle(picture, (8, 8), (width + 32, 42), bgr("#1b2233"), cv2.FILLED)
    cv2.putText(picture, text, (20, 33), font, size, bgr("#f4f1e6"), 1, cv2.LINE_AA)
