"""What a control looks like: the symbol on it, by our second network, and its colours."""

import json
from collections.abc import Sequence

import cv2
import numpy as np

from agentd.perception.controls.detector import load_network
from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Looks

CROP = 32
PICTURE = "picture"
NOTHING = "nothing"
"""The name of scenery and of text."""
_GUESSES = 8
_LEAST_CHANCE = 0.004
_REMEMBERED = 2048
_HUES = {"red": 8, "orange": 20, "yellow": 35, "green": 82, "blue": 130, "purple": 150, "pink": 170}
"""Where each ends, of OpenCV's 180."""
_COLOURS = (*_HUES, "brown", "black", "grey", "white")
_LEAST_SHARE = 0.06


class SymbolNamer:
    def __init__(self) -> None:
        self._network = load_network("namer")
        self.names: list[str] = json.loads(self._network.metadata["names"])
        self._memory: dict[bytes, Looks] = {}

    def looks(self, image: Image, boxes: Sequence[Box]) -> list[Looks]:
        """A control seen lately costs only its cutting out."""
        if len(self._memory) > _REMEMBERED:
            self.forget()
        crops = [cut_out(image, box) for box in boxes]
        new = {key: crop for crop in crops if (key := crop.tobytes()) not in self._memory}
        if new:
            answers = self._network.run(pixels=np.stack(list(new.values())))
            for (key, crop), chances in zip(new.items(), answers, strict=True):
                best = [index for index in np.argsort(-chances)[:_GUESSES] if chances[index] >= _LEAST_CHANCE]
                symbols = tuple((self.names[index], round(float(chances[index]), 3)) for index in best)
                self._memory[key] = Looks(symbols, colours(crop))
        return [self._memory[crop.tobytes()] for crop in crops]

    def forget(self) -> None:
        self._memory.clear()


def cut_out(image: Image, box: Box) -> Image:
    """The middle of the control, as the network takes it."""
    shorter = max(4, min(box.width, box.height))
    width, height = (round(1.1 * min(max(side, 4), 1.6 * shorter)) for side in (box.width, box.height))
    patch = cv2.getRectSubPix(image, (width, height), ((box.x0 + box.x1 - 1) / 2, (box.y0 + box.y1 - 1) / 2))
    smooth = cv2.INTER_AREA if shorter > 1.3 * CROP else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(patch, (CROP, CROP), interpolation=smooth), np.uint8)


def colours(crop: Image) -> tuple[tuple[str, float], ...]:
    """Those of the control's face."""
    return colours_of(Box.of(crop).part((0.15, 0.15, 0.85, 0.85)).crop(crop))


def colours_of(pixels: Image) -> tuple[tuple[str, float], ...]:
    """With their shares, the dominant one first. People name a hue before a grey that covers more."""
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV).reshape(-1, 3).T
    named = np.searchsorted(list(_HUES.values()), hue, "right") % len(_HUES)
    named[(named == _COLOURS.index("orange")) & (value < 150)] = _COLOURS.index("brown")
    dull = (saturation < 70) | (value < 55)
    named[dull] = _COLOURS.index("black") + np.searchsorted([60, 195], value[dull])
    shares = dict(
        zip(_COLOURS, (np.bincount(named, minlength=len(_COLOURS)) / named.size).tolist(), strict=True)
    )
    order = sorted(shares, key=lambda name: -shares[name] * (1 if name in _COLOURS[-3:] else 8))
    return tuple((name, round(shares[name], 2)) for name in order if shares[name] >= _LEAST_SHARE)
