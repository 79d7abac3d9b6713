"""The contenders at perception. Each runs in its own process, and loads a picture before it is timed."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agentd.bench.speed.recordings import SIZES
from agentd.networks import runtime, worker_threads
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.images import read_image
from agentd.perception.observation import Frame, Kind, Mark
from agentd.perception.perceiver import Perceiver

_SURE = 0.9


class Reader:
    _pixels: Image

    def load(self, path: Path) -> None:
        self._pixels = read_image(path)

    def load_into_4k(self, path: Path) -> None:
        """The picture at its own size, in the top left corner of an enlarged copy."""
        small = read_image(path)
        self._pixels = np.asarray(cv2.resize(small, SIZES["4k"]))
        part = Box.of(small).intersect(Box.of(self._pixels))
        part.crop(self._pixels)[:] = part.crop(small)


class Ours(Reader):
    def __init__(self) -> None:
        self._perceiver = Perceiver()

    def forget(self) -> None:
        self._perceiver.reset()

    def read(self, time: float = 0.0) -> tuple[Mark, ...]:
        return self._perceiver.observe(Frame(self._pixels, Box.of(self._pixels), Point(0, 0), time)).labels


class Stock(Reader):
    """With as many threads as ours, and without the angle classifier, which we do not run either."""

    def __init__(self) -> None:
        runtime()
        from rapidocr import RapidOCR

        threads = {"EngineConfig.onnxruntime.intra_op_num_threads": worker_threads()}
        self.ocr: Any = RapidOCR(params={"Global.use_cls": False, "Global.log_level": "error", **threads})

    def read(self) -> tuple[Mark, ...]:
        """The labels that it is sure of. Most others are misread icons."""
        found = self.ocr(self._pixels)
        lines = zip(found.boxes, found.txts, found.scores, strict=True) if found.txts else ()
        return tuple(
            Mark(0, Box(*map(int, (*corners.min(axis=0), *corners.max(axis=0)))), text, Kind.TEXT)
            for corners, text, score in lines
            if score >= _SURE
        )
