"""PP-OCR's two networks, with our own pre- and post-processing."""

import hashlib
import importlib.util
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.networks import Network
from agentd.perception.geometry import Box, Image

STRIDE = 32
"""The detector takes sides that are a multiple of this."""
_TEXT_PIXEL = 0.25
_TEXT_LINE = 0.45
_LINE_HEIGHT = 48
_WIDEST_LINE = 4800
_STEP = 8
_REMEMBERED = 4096


class Reading(NamedTuple):
    text: str
    places: tuple[float, ...]
    """The middle of each character, in pixels from the crop's left edge."""
    confidences: tuple[float, ...]

    @property
    def confidence(self) -> float:
        inked = [value for char, value in zip(self.text, self.confidences, strict=True) if char != " "]
        return sum(inked) / len(inked) if inked else 0.0


class Detector:
    def __init__(self) -> None:
        self._network = _load("PP-OCRv6_det_small.onnx")
        self.pixels_read = 0

    def cores(self, image: Image, scale: float = 1.0) -> list[Box]:
        """The middle band of each line of text, which is what the network was trained to paint."""
        small = image if scale == 1 else _resize(image, *(round(side * scale) for side in image.shape[1::-1]))
        height, width = small.shape[:2]
        padded = cv2.copyMakeBorder(small, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE)
        self.pixels_read += padded.shape[0] * padded.shape[1]
        heat = self._network.run(x=_tensor(np.asarray(padded)))[0, 0, :height, :width]
        contours, _ = cv2.findContours(
            (heat > _TEXT_PIXEL).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        boxes = [Box(x, y, x + w, y + h) for x, y, w, h in map(cv2.boundingRect, contours)]
        return [
            Box(*(round(side / scale) for side in box))
            for box in boxes
            if min(box.width, box.height) >= 2 and _score(box.crop(heat)) >= _TEXT_LINE
        ]


class Recogniser:
    def __init__(self) -> None:
        self._network = _load("PP-OCRv6_rec_small.onnx")
        self._alphabet = ["", *self._network.metadata["character"].removesuffix("\n").split("\n"), " "]
        self._memory: OrderedDict[bytes, Reading] = OrderedDict()
        self.crops_read = 0

    def read(self, crop: Image) -> Reading:
        """One line of text. A crop seen lately costs only its hash."""
        key = hashlib.blake2b(crop.tobytes() + repr(crop.shape).encode(), digest_size=16).digest()
        if key not in self._memory:
            self._memory[key] = self._recognise(crop)
            if len(self._memory) > _REMEMBERED:
                self._memory.popitem(last=False)
        self._memory.move_to_end(key)
        return self._memory[key]

    def forget(self) -> None:
        self._memory.clear()

    def _recognise(self, crop: Image) -> Reading:
        self.crops_read += 1
        height, width = crop.shape[:2]
        steps = min(max(2, round(width * _LINE_HEIGHT / height / _STEP)), _WIDEST_LINE // _STEP)
        chances = self._network.run(x=_tensor(_resize(crop, steps * _STEP, _LINE_HEIGHT)))[0]
        best = chances.argmax(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
        runs = [(a, b) for a, b in zip(starts, [*starts[1:], len(best)], strict=True) if best[a]]
        return Reading(
            "".join(self._alphabet[best[a]] for a, _ in runs),
            tuple((a + b) / 2 * width / len(best) for a, b in runs),
            tuple(float(chances[a:b, best[a]].max()) for a, b in runs),
        )


def _load(name: str) -> Network:
    # Importing rapidocr takes a second and sets up its own logging.
    spec = importlib.util.find_spec("rapidocr")
    path = Path(spec.origin).parent / "models" / name if spec and spec.origin else None
    if path is None or not path.is_file():
        raise ModelError(f"The text model {name} is missing. Run: pip install --force-reinstall agentd")
    return Network(path)


def _score(heat: NDArray[np.float32]) -> float:
    return float(heat[heat > _TEXT_PIXEL].mean())


def _resize(image: Image, width: int, height: int) -> Image:
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (max(1, width), max(1, height)), interpolation=method))


def _tensor(image: Image) -> NDArray[np.float32]:
    tensor = np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32)
    tensor *= 2 / 255
    tensor -= 1
    return tensor
