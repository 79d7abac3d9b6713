"""A screen under construction. Whatever it draws, it returns the box of."""

import colorsys
import random
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from agentd.perception.geometry import Box

Colour = tuple[int, int, int]
FACES = ("plain", "bold", "capitals", "pixel", "hershey")
DESIGN_HEIGHT = 720


def tint(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))
    return red, green, blue


class Canvas:
    def __init__(self, size: tuple[int, int], luck: random.Random) -> None:
        self.luck = luck
        self.image = Image.new("RGB", size)
        self.pen = ImageDraw.Draw(self.image, "RGBA")
        self.bounds = Box(0, 0, *size)
        self.targets: list[dict[str, Any]] = []
        self.written: list[tuple[str, Box]] = []
        self._scale = size[1] / DESIGN_HEIGHT * luck.uniform(0.85, 1.1)
        self._face, self._radius = luck.choice(FACES), self.px(luck.choice((0, 0, 4, 10)))
        hue, light = luck.random(), luck.random() < 0.3
        self.paper = tint(hue, 0.18, 0.85) if light else tint(hue, 0.45, 0.2)
        self.fill = tint(hue, 0.3, 0.72) if light else tint(hue, 0.55, 0.36)
        self.ink = tint(hue, 0.5, 0.12) if light else tint(hue + 0.4, luck.choice((0.05, 0.35)), 0.97)
        self.edge = tint(hue, 0.5, 0.3) if light else tint(hue + 0.1, 0.45, 0.7)

    def px(self, length: float) -> int:
        """A length on a screen of the design height, in this screen's pixels."""
        return round(length * self._scale)

    def around(self, x: float, y: float, width: float, height: float) -> Box:
        """A box of a design size, centred on a point in pixels."""
        return Box(round(x), round(y), round(x), round(y)).grow(self.px(width / 2), self.px(height / 2))

    def target(self, kind: str, words: str, box: Box | None) -> None:
        self.targets.append({"target": words, "kind": kind, "box": box})

    def panel(self, box: Box, colour: Colour | None = None, opacity: int = 240) -> Box:
        corners = (box.x0, box.y0, box.x1 - 1, box.y1 - 1)
        fill = (*(colour or self.paper), opacity)
        self.pen.rounded_rectangle(corners, self._radius, fill, self.edge, max(1, self.px(1.6)))
        return box

    def button(self, box: Box, words: str, size: int = 19) -> Box:
        self.panel(box, self.fill, 255)
        self.pen.rectangle(box.grow(-self.px(3)).part((0, 0, 1, 0.4)), (255, 255, 255, 20))
        self.text(box, words, size)
        return box

    def text(self, room: Box, words: str, size: int, left: bool = False, bare: bool = False) -> Box:
        """`bare` text stands on scenery, so it is white with a shadow."""
        mask = _lettering(words, self._face, max(11, self.px(size)))
        if mask.width > (widest := room.width - self.px(8)):
            mask = mask.resize((widest, mask.height), Image.Resampling.LANCZOS)
        x = room.x0 if left else room.centre.x - mask.width // 2
        y = room.centre.y - mask.height // 2
        if bare:
            self.image.paste((10, 10, 20), (x + 2, y + 2), mask)
        self.image.paste((250, 245, 225) if bare else self.ink, (x, y), mask)
        self.written.append((words, box := Box(x, y, x + mask.width, y + mask.height)))
        return box


def _lettering(words: str, face: str, size: int) -> Image.Image:
    room = (size * (len(words) + 2), size * 3)
    if face == "hershey":
        pixels = np.zeros(room[::-1], np.uint8)
        scale, thickness = size / 30, 1 + size // 26
        cv2.putText(pixels, words, (size, 2 * size), cv2.FONT_HERSHEY_DUPLEX, scale, (255,), thickness, 16)
        mask = Image.fromarray(pixels)
    else:
        mask = Image.new("L", room)
        pen = ImageDraw.Draw(mask)
        pen.fontmode = "1" if face == "pixel" else "L"
        for offset in range(2 + size // 24 if face == "bold" else 1):
            shown = words.upper() if face == "capitals" else words
            pen.text((size + offset, size), shown, 255, ImageFont.load_default(size))
    return mask.crop(mask.getbbox())
