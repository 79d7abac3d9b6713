"""A language model on this computer, in a process of its own so that it cannot stall or kill the agent."""

import dataclasses
import threading

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.inference.model import Answer, ModelCallError, Question
from agentd.inference.presets import Preset, load_preset
from agentd.inference.process import WorkerProcess
from agentd.inference.weights import provide_weights

LOAD_TIMEOUT_S = 600


def open_model(name_or_file: str) -> "LocalModel":
    """Fetches the model if need be, and returns once it is loaded."""
    model = LocalModel(load_preset(name_or_file))
    try:
        model.start()
    except BaseException:
        model.close()
        raise
    return model


class LocalModel:
    def __init__(self, preset: Preset) -> None:
        self.preset = preset
        self.calls = 0
        self._weights = provide_weights(preset)
        self._worker: WorkerProcess | None = None
        self._closed = False
        self._turn = threading.Lock()  # held for a whole call
        self._life = threading.Lock()  # held briefly, so that no process starts behind the back of `close`

    @property
    def pid(self) -> int | None:
        return worker.pid if (worker := self._worker) else None

    def start(self) -> None:
        """Loads the model now, rather than in the first call."""
        with self._turn:
            self._ready_worker()

    def ask(self, question: Question) -> Answer:
        if question.image is not None:
            question = dataclasses.replace(question, image=_stretch(question.image, self.preset.image_size))
        with self._turn:
            self.calls += 1
            reply: Answer | ModelError = self._ready_worker().exchange(question, self.preset.timeout_s)
        if isinstance(reply, ModelError):
            raise reply
        return reply

    def close(self) -> None:
        with self._life:
            self._closed = True
            if worker := self._worker:
                worker.kill()
        with self._turn:
            self._discard_worker()

    def _ready_worker(self) -> WorkerProcess:
        with self._life:
            if self._closed:
                raise ModelCallError("The model has been closed. Open it again to ask it.")
            if self._worker and self._worker.alive:
                return self._worker
            self._discard_worker()
            worker = self._worker = WorkerProcess()
        if failure := worker.exchange((self.preset, self._weights), LOAD_TIMEOUT_S):
            self._discard_worker()
            raise failure
        return worker

    def _discard_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


def _stretch(image: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    # One axis at a time: area averaging keeps thin strokes when shrinking, but is blocky when enlarging.
    for size, length in (((side, image.shape[0]), image.shape[1]), ((side, side), image.shape[0])):
        method = cv2.INTER_AREA if length > side else cv2.INTER_CUBIC
        image = np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)
    return image
