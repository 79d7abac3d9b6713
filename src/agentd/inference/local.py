"""A language model on this computer, in a process of its own so that it cannot stall or kill the agent."""

import dataclasses
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import structlog

from agentd.errors import ModelError
from agentd.inference.fitting import shortage
from agentd.inference.model import (
    Answer,
    CallCancelledError,
    CancellableModel,
    IllegalInstructionError,
    ModelCallError,
    Question,
)
from agentd.inference.pictures import fit_picture
from agentd.inference.presets import AUTO, TINY, Preset, load_preset
from agentd.inference.process import WorkerProcess, new_worker
from agentd.inference.weights import provide_weights

if TYPE_CHECKING:
    from agentd.inference.server.client import ServerModel

T = TypeVar("T")

LOAD_TIMEOUT_S = 600
MOST_LOSSES = 4
"""After this many processes in a row were lost without an answer, no other is started."""
_CLOSED = "The model has been closed. Open it again to ask it."


def open_model(name: str) -> CancellableModel:
    """Takes any MODEL, a server's too. Fetches the model if need be, and returns once it can be asked."""
    model = unstarted_model(name)
    try:
        model.start()
    except BaseException:
        model.close()
        raise
    return model


def unstarted_model(name: str) -> "ServerModel | LocalModel":
    preset = load_preset(name)
    if name.casefold() in (TINY, AUTO) and preset.name == TINY and shortage(preset):
        preset = preset.model_copy(update={"gpu_layers": 0})  # it does well enough without the game's card
    if not preset.server:
        return LocalModel(preset)
    from agentd.inference.server.client import ServerModel  # slow to import

    return ServerModel(preset)


class LocalModel:
    def __init__(self, preset: Preset) -> None:
        self.preset = preset
        self.calls = 0
        self._weights = provide_weights(preset)
        self._worker: WorkerProcess | None = None
        self._closed = self._plain = False
        self._losses: list[str] = []  # their causes, since the last reply
        self._cancelled = 0  # every call up to this one
        self._turn = threading.Lock()  # held for a whole call
        self._life = threading.Lock()  # held briefly, so that no process starts behind the back of `close`

    @property
    def pid(self) -> int | None:
        return worker.pid if (worker := self._worker) else None

    def start(self) -> None:
        """Loads the model now, rather than in the first call."""
        with self._turn:
            self._on_any_processor(self._ready_worker)

    def ask(self, question: Question) -> Answer:
        with self._life:
            call = self.calls = self.calls + 1
        if question.image is not None:
            question = dataclasses.replace(question, image=fit_picture(question.image, self.preset))
        with self._turn:
            reply = self._reply(call, question)
        self._heed_cancel(call)
        if isinstance(reply, ModelError):
            raise reply
        return reply

    def cancel(self) -> None:
        self._cancelled = self.calls
        if (worker := self._worker) and self._turn.locked():
            worker.tell(self._cancelled)

    def close(self) -> None:
        with self._life:
            self._closed = True
            if worker := self._worker:
                worker.kill()
        with self._turn:
            self._discard_worker()

    def _reply(self, call: int, question: Question) -> Answer | ModelError:
        def exchange() -> Answer | ModelError:
            worker = self._ready_worker()
            self._heed_cancel(call)
            reply: Answer | ModelError = worker.exchange((call, question), self.preset.timeout_s)
            return reply

        if len(self._losses) >= MOST_LOSSES:
            return ModelCallError(self._losses[-1])
        try:
            reply = self._on_any_processor(exchange)
        except CallCancelledError:
            raise
        except ModelError as error:  # also where the process that replaces a dead one cannot load the model
            if self._closed:
                return ModelCallError(_CLOSED)
            self._losses.append(str(error))
            return error if isinstance(error, ModelCallError) else ModelCallError(str(error))
        self._losses.clear()
        return reply

    def _on_any_processor(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except IllegalInstructionError:
            if self._plain:
                raise
        self._plain = True
        structlog.get_logger().warning(
            "the model's process died of an illegal instruction, "
            "and starts again without llama.cpp's special kernels for this processor"
        )
        return work()

    def _heed_cancel(self, call: int) -> None:
        if call <= self._cancelled:
            raise CallCancelledError

    def _ready_worker(self) -> WorkerProcess:
        with self._life:
            if self._closed:
                raise ModelCallError(_CLOSED)
            if self._worker and self._worker.alive:
                return self._worker
            self._discard_worker()
            worker = self._worker = new_worker()
        if failure := worker.exchange((self.preset, self._weights, self._plain), LOAD_TIMEOUT_S):
            self._discard_worker()
            raise failure
        return worker

    def _discard_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()
