"""From a frame to an observation."""

import time

import numpy as np

from agentd.perception.change import changed_tiles
from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.perception.text_networks import Detector, Recogniser


class Perceiver:
    def __init__(self) -> None:
        self._detector, self._recogniser = Detector(), Recogniser()
        self._last: Observation | None = None
        self._detector.cores(np.zeros((64, 64, 3), np.uint8))

    def reset(self) -> None:
        self._last = None

    def read_line(self, image: Image) -> str:
        return self._recogniser.read(image).text.strip()

    def observe(self, frame: Frame) -> Observation:
        start = time.perf_counter()
        if self._last and not changed_tiles(self._last.frame.pixels, frame.pixels).any():
            return Observation(frame, self._last.marks, self._last.scene, time.perf_counter() - start)
        marks: list[Mark] = []
        for core in sorted(self._detector.cores(frame.pixels), key=lambda box: (box.y0, box.x0)):
            box = core.grow(round(0.7 * min(core.width, core.height))).intersect(Box.of(frame.pixels))
            reading = self._recogniser.read(box.crop(frame.pixels))
            if reading.confidence > 0.6:
                marks.append(Mark(len(marks) + 1, box, reading.text.strip(), Kind.TEXT, reading.confidence))
        scene = Scene.MENU if marks else Scene.LOADING
        self._last = Observation(frame, tuple(marks), scene, time.perf_counter() - start)
        return self._last
