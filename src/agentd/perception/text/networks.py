"""PP-OCR's two networks, with our own pre- and post-processing."""

import hashlib
import importlib.util
import math
import threading
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.installing import reinstall
from agentd.networks import Network, has_card
from agentd.perception.change import merge_boxes
from agentd.perception.geometry import Box, Image
from agentd.perception.text.focusing import detail, focused
from agentd.perception.text.prepared import prepared
from agentd.perception.text.quantising import quantised

STRIDE = 32
"""The detector takes sides that are a multiple of this."""
CALL_PIXELS = 80 * 80
"""What one more call of the detector costs."""
_PATCH_PIXELS = 200 * 200
"""Less work than this is not worth sharing out."""
_BAND_PIXELS = 1_100_000
"""More is read in bands, since the network needs about 250 bytes a pixel."""
_OVERLAP = STRIDE
SHIPPED = "PP-OCRv6_rec_small.onnx"
_HINT, _TEXT_PIXEL, _TEXT_LINE, _SURE = 0.05, 0.25, 0.45, 0.55
_SMALL_TEXT = 12
_STREAK = 20
_CONTEXT = 12
_ZOOM = 1.5
_SECOND_LOOKS = 4
_SECOND_LOOK_PIXELS = 400_000
# The network often half-sees the spaces of a tight font, and seldom sees one inside a word.
_SPACE, _SURE_SPACE = 0.04, 0.35
# Fancy letters are read as these, and games have no use for them.
_MATHS = "∂∀∃∆∇∈∏∑∧∨∩∪∫⊂⊃"
_LINE_HEIGHT = 48
_WIDEST_LINE = 4800
_STEP = 8
# The network was trained on padded lines. With no padding at all it drops and doubles letters.
_PADDING = 2 * _STEP
_REMEMBERED = 4096

_Heat = NDArray[np.float32]


class LineReading(NamedTuple):
    text: str
    places: tuple[float, ...]
    """The middle of each character, in pixels from the crop's left edge."""
    confidences: tuple[float, ...]


class Detector:
    def __init__(self) -> None:
        path = _find("PP-OCRv6_det_small.onnx")
        quick = prepared(path, quantised, focused)
        self._for_patches = Network(quick, threads=1)
        self._for_frames = (
            Network(prepared(path, focused), whole_frames=True) if has_card() else Network(quick)
        )
        self.pixels_read = 0

    def cores(self, image: Image, scale: float = 1.0, alone: bool = True) -> list[Box]:
        """The middle band of each line of text, which is what the network was trained to paint.

        `alone`: no other call is under way, so this one may take all the threads.
        """
        heat = self.heat(image, scale, alone)
        cores = _cores(heat, scale)
        budget = _SECOND_LOOK_PIXELS
        for doubt in _doubts(heat, scale):
            area = doubt.grow(round(_CONTEXT / scale)).intersect(Box.of(image))
            zoom = _ZOOM * scale
            if area.area * zoom**2 <= budget:
                budget -= round(area.area * zoom**2)
                found = _cores(self.heat(area.crop(image), zoom, alone), zoom)
                closer = [box.shift(area.x0, area.y0) for box in found]
                cores = _corrected(cores, [box for box in closer if box.intersect(doubt).area], area)
        return _joined(cores)

    def heat(self, image: Image, scale: float, alone: bool = True) -> _Heat:
        sized = image if scale == 1 else _resize(image, *(round(side * scale) for side in image.shape[1::-1]))
        height, width = sized.shape[:2]
        padded = cv2.copyMakeBorder(sized, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE)
        network = self._for_frames if alone and height * width > _PATCH_PIXELS else self._for_patches
        heat = np.empty(padded.shape[:2], np.float32)
        bands = math.ceil(heat.size / _BAND_PIXELS)
        rows = math.ceil(len(heat) / bands / STRIDE) * STRIDE
        for top in range(0, len(heat), rows):
            start = max(0, top - _OVERLAP)
            band = np.asarray(padded[start : top + rows + _OVERLAP], np.uint8)
            self.pixels_read += band.shape[0] * band.shape[1]
            answer = network.run(x=_tensor(band), detail=detail(band, STRIDE))
            heat[top : top + rows] = answer[0, 0, top - start : top - start + rows]
        return heat[:height, :width]


class Recogniser:
    def __init__(self, file: Path | None = None) -> None:
        """The file holds another of PP-OCR's recognisers, which runs as it is."""
        self._network = _checked(file) if file else Network(prepared(_find(SHIPPED), quantised), threads=1)
        self._alphabet = _alphabet_of(self._network)
        self._barred = [index for index, char in enumerate(self._alphabet) if char and char in _MATHS]
        self._memory: OrderedDict[bytes, LineReading] = OrderedDict()
        self._remembering = threading.Lock()
        self.crops_read = 0

    def read(self, crop: Image) -> LineReading:
        """One line of text. A crop seen lately costs only its hash."""
        key = hashlib.blake2b(crop.tobytes() + repr(crop.shape).encode(), digest_size=16).digest()
        reading = self._memory.get(key) or self._recognise(crop)
        with self._remembering:
            self._memory[key] = reading
            self._memory.move_to_end(key)
            if len(self._memory) > _REMEMBERED:
                self._memory.popitem(last=False)
        return reading

    def forget(self) -> None:
        self._memory.clear()

    def _recognise(self, crop: Image) -> LineReading:
        self.crops_read += 1
        height, width = crop.shape[:2]
        steps = min(max(2, round(width * _LINE_HEIGHT / height / _STEP)), _WIDEST_LINE // _STEP)
        line = _tensor(_resize(crop, steps * _STEP, _LINE_HEIGHT))
        chances = self._network.run(x=np.pad(line, ((0, 0), (0, 0), (0, 0), (0, _PADDING))))[0]
        chances[:, self._barred] = 0
        return self._decode(chances, width / steps)

    def _decode(self, chances: NDArray[np.float32], step: float) -> LineReading:
        best = chances.argmax(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
        text, places, confidences, last_end = "", [], [], 0
        for start, end in zip(starts, [*starts[1:], len(best)], strict=True):
            char = self._alphabet[best[start]]
            if not char.strip():
                continue
            if text and chances[last_end:start, -1].sum() > _space_needs(text[-1], char):
                char = " " + char
            text, last_end = text + char, end
            places += [(start + end) / 2 * step] * len(char)
            confidences += [float(chances[start:end, best[start]].max())] * len(char)
        return LineReading(text, tuple(places), tuple(confidences))


def _alphabet_of(network: Network) -> list[str]:
    return ["", *network.metadata["character"].removesuffix("\n").split("\n"), " "]


def _checked(file: Path) -> Network:
    remedy = "Give the config's language the .onnx file of a PP-OCR recogniser, as RapidOCR publishes them."
    try:
        network = Network(file.read_bytes(), threads=1)
        chances = network.run(x=np.zeros((1, 3, _LINE_HEIGHT, _LINE_HEIGHT), np.float32))
        fits = chances.ndim == 3 and chances.shape[-1] == len(_alphabet_of(network))
    except OSError as error:
        raise ModelError(f"Cannot read the text recogniser {file}: {error.strerror}. {remedy}") from error
    except Exception as error:  # onnxruntime's errors have no common class
        raise ModelError(f"{file} is no text recogniser with its alphabet inside. {remedy}") from error
    if not fits:
        raise ModelError(f"The alphabet in {file} does not fit its network. {remedy}")
    return network


def _space_needs(before: str, after: str) -> float:
    """Capitals and digits stand further apart, so a hint of a space means less there."""
    word_ends = before.islower() or before in ":)"
    return _SPACE if word_ends and (after.isalpha() or after in "([") else _SURE_SPACE


def _find(name: str) -> Path:
    # Importing rapidocr takes a second and sets up its own logging.
    spec = importlib.util.find_spec("rapidocr")
    path = Path(spec.origin).parent / "models" / name if spec and spec.origin else None
    if path is None or not path.is_file():
        raise ModelError(
            f"The text model {name} is missing from the rapidocr package. Run: {reinstall('rapidocr')}"
        )
    return path


def _patches(heat: _Heat, level: float) -> list[tuple[Box, float]]:
    """Each patch above the level, with its mean heat."""
    contours, _ = cv2.findContours((heat > level).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [Box(x, y, x + w, y + h) for x, y, w, h in map(cv2.boundingRect, contours) if min(w, h) >= 2]
    return [(box, float(box.crop(heat)[box.crop(heat) > level].mean())) for box in boxes]


def _cores(heat: _Heat, scale: float) -> list[Box]:
    return [_unscaled(box, scale) for box, score in _patches(heat, _TEXT_PIXEL) if score >= _TEXT_LINE]


def _doubts(heat: _Heat, scale: float) -> list[Box]:
    """Areas with faint, thin streaks. Rows of small text come out so when they are tightly packed."""
    hints = _patches(heat, _HINT)
    faint = [
        box.grow(_SMALL_TEXT)
        for box, score in hints
        if score < _SURE and box.width >= _STREAK and box.height <= min(_SMALL_TEXT, box.width / 4)
    ]
    lines = [box for box, _ in hints if box.height <= _SMALL_TEXT and any(box.iou(other) for other in faint)]
    areas = merge_boxes(faint + lines, CALL_PIXELS)
    return [_unscaled(area, scale) for area in sorted(areas, key=lambda area: -area.area)[:_SECOND_LOOKS]]


def _corrected(first: list[Box], second: list[Box], area: Box) -> list[Box]:
    """The second look wins, except for lines that run out of its area."""
    long = [box for box in first if box.intersect(area) != box]
    second = [box for box in second if not any(box.iou(other) for other in long)]
    return second + [box for box in first if not any(box.iou(other) for other in second)]


def _joined(cores: list[Box]) -> list[Box]:
    """Mends lines that the detector broke at a space or in a word. Labels are told apart after reading."""
    lines: list[Box] = []
    for core in sorted(cores):
        before = next((line for line in lines if _continues(line, core)), None)
        if before:
            lines.remove(before)
        lines.append(core.union(before) if before else core)
    return lines


def _continues(line: Box, core: Box) -> bool:
    height = max(line.height, core.height)
    shared = min(line.y1, core.y1) - max(line.y0, core.y0)
    return (
        shared >= 0.65 * height and core.x0 - line.x1 <= height and min(line.width, core.width) > 1.5 * height
    )


def _unscaled(box: Box, scale: float) -> Box:
    x0, y0, x1, y1 = (round(side / scale) for side in box)
    return Box(x0, y0, max(x1, x0 + 1), max(y1, y0 + 1))


def _resize(image: Image, width: int, height: int) -> Image:
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (max(1, width), max(1, height)), interpolation=method))


def _tensor(image: Image) -> NDArray[np.float32]:
    tensor = np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32)
    tensor *= 2 / 255
    tensor -= 1
    return tensor
