"""Draws a symbol as games do: tinted, filled in, outlined, embossed or in coarse pixels."""

from collections import defaultdict
from pathlib import Path
from random import choice, randint, random, uniform
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from training.art import FLAG, OTHER, SIDE, SYMBOLS
from training.paint import Colour, against, colour, lettering, noise, shade

_Pixels = NDArray[Any]
_TURNS = {"right": 0, "up": 90, "left": 180, "down": 270, "play": 0, "fast-forward": 0, "rewind": 180}
_LETTERS = {"close": "Xx×", "plus": "+", "question": "?", "info": "i", "warning": "!", "money": "$"}
_HANDED = {*_TURNS, "skip-next", "skip-back", "undo", "redo", "question", "tick", "info", "speaker", "mute"}
_UPRIGHT = {*_TURNS, "close", "plus", "minus", "pause", "stop", "menu", "grid", "more", FLAG}
_ANY_ANGLE = {
    "sword",
    "axe",
    "wrench",
    "hammer",
    "key",
    "pencil",
    "brush",
    "plane",
    "rocket",
    "pin",
    "scissors",
}
_COMMON = ("close", "plus", "minus", "left", "right", "up", "down", "question", "info", "gear", "magnifier")


class Art:
    def __init__(self, folder: Path) -> None:
        data = np.load(folder / "icons.npz")
        self._images, self._coloured = data["images"], data["coloured"]
        self._of: dict[str, list[int]] = defaultdict(list)
        for index, symbol in enumerate(data["symbols"].tolist()):
            # Colour counts treble, as most games' icons have it.
            self._of[symbol] += [index] * (3 if self._coloured[index] else 1)
        self._sprites = np.flatnonzero(self._coloured & (data["symbols"] != FLAG)).tolist()
        self._choices = [*SYMBOLS, *_COMMON, *_COMMON, FLAG, FLAG, *[OTHER] * 7]
        fonts = sorted((folder / "deb/root/usr/share/fonts").rglob("*.[ot]tf"))
        self._fonts: dict[Path, list[Path]] = defaultdict(list)
        for font in fonts:
            if not any(word in font.name for word in ("Thin", "Light", "Italic", "Oblique")):
                self._fonts[font.parent].append(font)

    def font(self) -> Path:
        return choice(choice(list(self._fonts.values())))

    def any_symbol(self) -> str:
        return choice(self._choices)

    def sprite(self, side: int) -> Image.Image:
        pixels = self._images[choice(self._sprites)]
        return Image.fromarray(_finished(_recoloured(pixels), side, max(4, int(side * uniform(0.7, 1.3)))))

    def glyph(self, symbol: str, side: int, ink: Colour, plain: bool = False) -> Image.Image:
        """`plain` keeps to the one colour."""
        index = choice(self._of[symbol])
        drawn = self._own_shape(symbol) if random() < 0.4 else None
        if drawn is None and self._coloured[index] and not plain:
            pixels = self._images[index] if symbol == FLAG else _recoloured(self._images[index])
        else:
            while self._coloured[index] and drawn is None:
                index = choice(self._of[symbol])
            mask = self._images[index][..., 3] if drawn is None else drawn
            pixels = _painted(np.ascontiguousarray(mask), ink, plain or symbol in _UPRIGHT)
        if symbol not in _HANDED and random() < 0.4:
            pixels = cv2.flip(pixels, 1)
        if symbol not in _UPRIGHT and random() < 0.3:
            angle = uniform(-180, 180) if symbol in _ANY_ANGLE else uniform(-20, 20)
            turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), angle, 0.95)
            turn[0, 1] += uniform(-0.15, 0.15)
            turn[1, 0] += uniform(-0.15, 0.15)
            pixels = cv2.warpAffine(pixels, turn, (SIDE, SIDE))
        narrow = max(4, round(side * choice((1, 1, uniform(0.75, 1)))))
        return Image.fromarray(_finished(pixels, *choice(((side, narrow), (narrow, side)))))

    def _own_shape(self, symbol: str) -> _Pixels | None:
        """Games draw the simplest symbols themselves, or take them from a font."""
        mask = Image.new("L", (SIDE, SIDE))
        pen = ImageDraw.Draw(mask)
        if symbol in _LETTERS:
            letter = lettering(choice(_LETTERS[symbol]), self.font(), 48)
            letter = letter.resize([max(1, side * SIDE // max(letter.size)) for side in letter.size])
            mask.paste(letter, ((SIDE - letter.width) // 2, (SIDE - letter.height) // 2))
        elif symbol in ("fast-forward", "rewind"):
            top = randint(0, 14)
            for x in (0, 32):
                pen.polygon((x, top, x + 32, 32, x, 63 - top), 255)
        elif symbol in _TURNS and (symbol == "play" or random() < 0.6):
            back = randint(2, 16)
            pen.polygon((back, 0, 63 - back, 32, back, 63), 255)
        elif symbol in _TURNS:
            neck, shaft, top = randint(22, 40), randint(5, 16), randint(0, 12)
            pen.polygon((neck, top, 63, 32, neck, 63 - top), 255)
            pen.rectangle((0, 32 - shaft, neck, 32 + shaft), 255)
        elif symbol == "pause":
            gap, bar = randint(4, 9), randint(10, 22)
            for x in (32 - gap - bar, 32 + gap):
                pen.rectangle((x, 0, x + bar, 63), 255)
        else:
            return None
        return np.asarray(mask.rotate(_TURNS.get(symbol, 0)))


def _recoloured(pixels: _Pixels) -> _Pixels:
    """The same drawing in another palette, and lit unevenly."""
    pixels, pick = pixels.copy(), random()
    if pick < 0.2:
        pixels[..., :3] = pixels[..., choice(([2, 1, 0], [1, 0, 2], [0, 2, 1], [1, 2, 0]))]
    elif pick < 0.4:
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGBA2GRAY)
        pixels[..., :3] = cv2.merge([cv2.convertScaleAbs(grey, alpha=part / 170) for part in colour(0.6)])
    if random() < 0.5:
        light = cv2.convertScaleAbs(noise(SIDE, SIDE), alpha=uniform(5, 28), beta=uniform(85, 130))
        pixels = cv2.multiply(
            pixels, cv2.merge([light, light, light, np.full_like(light, 128)]), scale=1 / 128
        )
    return pixels


def _painted(mask: _Pixels, ink: Colour, plain: bool) -> _Pixels:
    if random() < 0.35:
        mask = cv2.dilate(mask, np.ones((randint(2, 4),) * 2, np.uint8))
    pixels = np.array(Image.new("RGBA", (SIDE, SIDE), ink))
    if not plain and random() < 0.5:
        # A line drawing with its holes coloured in is much like a sprite.
        outlines, _ = cv2.findContours(
            (mask > 100).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        whole = cv2.drawContours(mask.copy(), outlines, -1, (255,), cv2.FILLED)
        line = choice((ink, colour(uniform(0, 0.2))))
        body = Image.new("RGBA", (SIDE, SIDE), against(line, 50))
        body.paste((*(line if mask.sum() < 0.6 * whole.sum() else ink), 255), mask=Image.fromarray(mask))
        pixels, mask = np.array(body), whole
    if random() < 0.35:
        soft = cv2.blur(mask, (7, 7))
        lit = np.roll(soft, (-3, -3), (0, 1))
        for change, slope in ((cv2.add, cv2.subtract(lit, soft)), (cv2.subtract, cv2.subtract(soft, lit))):
            pixels = change(pixels, cv2.cvtColor(slope // 2, cv2.COLOR_GRAY2RGBA))
    pixels[..., 3] = mask
    return pixels if plain or random() < 0.6 else _recoloured(pixels)


def _finished(pixels: _Pixels, width: int, height: int) -> _Pixels:
    coarse = choice((1, 1, 1, 1, 2, 3)) if min(width, height) >= 30 else 1
    image = Image.fromarray(pixels).resize((width // coarse, height // coarse), Image.Resampling.HAMMING)
    small = np.array(image)
    if coarse > 1 or random() < 0.25:
        small[..., 3] = (small[..., 3] > 90) * 255
    if random() < 0.4:
        alpha = cv2.copyMakeBorder(small[..., 3], 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        rim = choice((cv2.dilate(alpha, np.ones((3, 3), np.uint8)), np.roll(alpha, (1, 1), (0, 1))))
        under = Image.new("RGBA", rim.shape[::-1], shade(colour(0.1), choice((-20, -20, -20, 0, 210))))
        under.putalpha(Image.fromarray(rim))
        under.alpha_composite(Image.fromarray(small), (1, 1))
        small = np.asarray(under)
    return small.repeat(coarse, 0).repeat(coarse, 1) if coarse > 1 else small
