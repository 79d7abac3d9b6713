"""Colours, textures, lettering and the plates that controls sit on. All chance comes from `random`."""

import colorsys
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from random import choice, choices, randint, random, uniform
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
_NOISE_SIDE = 512
_WORDS = (
    "New Game Load Save Options Quit Back OK Cancel Apply Sound Music Volume Video Level Score Player Map "
    "Help Start Continue Fullscreen Language Speed Easy Hard Next Exit Credits Enable Show the of to in a "
    "and all Inventory Gold Quest Attack Build Unit Turn Name Size Auto Default Yes No On Off Select world "
    "mode with you will from each time 1 2 0 8 10 25 100% 1280x720 3/30 12:45 $1,500 (0) x2 "
    "I Lv.7 HP: Type: Query jump"
)


def log_uniform(low: float, high: float) -> int:
    return round(float(low * (high / low) ** random()))


def colour(light: float | None = None, vivid: float | None = None) -> Colour:
    light = random() if light is None else light
    vivid = choice((0, random() * 0.3, random(), random())) if vivid is None else vivid
    red, green, blue = colorsys.hls_to_rgb(random(), light, vivid)
    return int(red * 255), int(green * 255), int(blue * 255)


def shade(base: Colour, by: float) -> Colour:
    red, green, blue = (int(min(255, max(0, part + by))) for part in base)
    return red, green, blue


def brightness(base: Colour) -> float:
    return 0.3 * base[0] + 0.59 * base[1] + 0.11 * base[2]


def against(base: Colour, gap: float = 70) -> Colour:
    """A colour that shows on the base."""
    while True:
        other = colour(choice((random(), uniform(0, 0.15), uniform(0.85, 1))))
        if abs(brightness(other) - brightness(base)) >= gap:
            return other


@cache
def _noises() -> list[NDArray[Any]]:
    chance, made = np.random.default_rng(0), []
    for _ in range(40):
        total = np.zeros((_NOISE_SIDE, _NOISE_SIDE), np.float32)
        slope, stretch = chance.uniform(0, 1.1), chance.choice([1, 1, 1, 3, 10])
        for cells in (4, 8, 16, 32, 64, 128, 256, 512):
            coarse = chance.standard_normal((cells, max(2, cells // stretch)), np.float32)
            cv2.scaleAdd(
                cv2.resize(coarse, total.shape, interpolation=cv2.INTER_CUBIC), cells**-slope, total, total
            )
        made.append(total / total.std())
    return made


def noise(width: int, height: int) -> NDArray[Any]:
    """Clouds, grain or streaks, with a deviation of about 1."""
    x, y = (randint(0, max(0, _NOISE_SIDE - side)) for side in (width, height))
    part = choice(_noises())[y : y + height, x : x + width]
    return part if part.shape == (height, width) else cv2.resize(part, (width, height))


def phrase(most: int = 2) -> str:
    return " ".join(choices(_WORDS.split(), k=randint(1, most)))


@lru_cache(256)
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def lettering(text: str, font: Path, size: int, crisp: bool = False) -> Image.Image:
    """A mask, cut to its ink."""
    mask = Image.new("L", (int(size * (len(text) + 1) * 1.1), size * 2))
    pen = ImageDraw.Draw(mask)
    pen.fontmode = "1" if crisp else "L"
    pen.text((size // 2, 0), text, 255, _font(font, size))
    return mask.crop(mask.getbbox() or (0, 0, 1, 1))


@dataclass
class Plate:
    """One look for the face of a control or a panel, at any size."""

    fill: Colour
    edge: Colour
    style: str = field(
        default_factory=lambda: choice(("flat", "line", "line", "bevel", "bevel", "ornate", "ornate"))
    )
    radius: int = field(default_factory=lambda: choice((0, 0, 0, 0, 2, 3, 5, 9, 99)))
    border: int = field(default_factory=lambda: choice((1, 1, 1, 2, 2, 3)))
    slope: float = field(default_factory=lambda: choice((0, 0, uniform(-20, 50))))
    grain: float = field(default_factory=lambda: choice((0, 0, 0, uniform(2, 12))))
    gloss: bool = field(default_factory=lambda: random() < 0.12)
    opacity: int = field(default_factory=lambda: choice((255, 255, 255, 255, randint(130, 240))))
    relief: float = field(default_factory=lambda: uniform(25, 80) * choice((1, 1, 1, -1)))

    def draw(self, width: int, height: int) -> Image.Image:
        image = self._face(width, height)
        pen, whole = ImageDraw.Draw(image), (0, 0, width - 1, height - 1)
        radius = min(self.radius, width // 2, height // 2)
        border = min(self.border, max(1, min(width, height) // 9))
        if self.style == "bevel":
            for step in range(border):
                right, bottom = width - 1 - step, height - 1 - step
                pen.line((step, bottom, step, step, right, step), shade(self.fill, self.relief))
                pen.line((step, bottom, right, bottom, right, step), shade(self.fill, -self.relief))
            return image
        if self.style != "flat":
            pen.rounded_rectangle(whole, radius, outline=self.edge, width=border)
        if self.style == "ornate":
            self._rings(pen, width, height, radius, border)
        if radius:
            mask = Image.new("L", image.size)
            ImageDraw.Draw(mask).rounded_rectangle(whole, radius, self.opacity)
            image.putalpha(mask)
        return image

    def _rings(self, pen: ImageDraw.ImageDraw, width: int, height: int, radius: int, border: int) -> None:
        tones = shade(self.edge, -self.relief * 1.5), shade(self.fill, self.relief / 2)
        for ring, tone in enumerate(tones[: min(width, height) // (7 * border)], 1):
            at = ring * border
            pen.rounded_rectangle((at, at, width - 1 - at, height - 1 - at), radius, None, tone, border)
        for x in (0, width - 3 * border) if self.grain and min(width, height) > 14 else ():
            for y in (0, height - 3 * border):
                pen.ellipse((x, y, x + 3 * border, y + 3 * border), shade(self.edge, 50))

    def _face(self, width: int, height: int) -> Image.Image:
        if not (self.slope or self.grain or self.gloss):
            return Image.new("RGBA", (width, height), (*self.fill, self.opacity))
        light = np.linspace(self.slope / 2, -self.slope / 2, height, dtype=np.float32)[:, None]
        light[: height // 2] += 25 * self.gloss
        light = light + self.grain * noise(width, height)
        planes = [cv2.convertScaleAbs(np.maximum(light + part, 0)) for part in self.fill]
        return Image.fromarray(cv2.merge([*planes, np.full((height, width), self.opacity, np.uint8)]))
