"""The one thread that may use the models. A question about a screen that has gone is cancelled."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from typing import Any, TypeVar

import cv2
import structlog

from agentd.agent.observer import Observer
from agentd.errors import ModelError
from agentd.inference.model import CallCancelledError, ModelCallError
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Observation

log = structlog.get_logger()
T = TypeVar("T")

MOST_CANCELLATIONS = 2
MOST_TRIES = 3
_POLL_S = 0.1
_CANCEL_AGAIN_S = 0.02
_GONE_POLLS = 3
"""A flash is over sooner, and so is a small model's call."""
_WITNESSES = 12
_SAME_LETTERING = 0.5


class StaleError(Exception):
    """The screen was replaced while a model was being asked about it. Look, and ask again."""


class ModelThread:
    """Work whose model call is lost is done again. If it stays lost, `ModelError` ends the run."""

    def __init__(self, observer: Observer, thread: Executor, cancel: Callable[[], None]) -> None:
        """`cancel` ends the model calls under way."""
        self._observer, self._cancel = observer, cancel
        self._thread = thread
        self._outrun = 0
        """How many questions in a row have outlasted their screen."""

    async def run(self, work: Callable[[], T]) -> T:
        return await _insist(lambda: asyncio.get_running_loop().run_in_executor(self._thread, work))

    def meanwhile(self, work: Callable[[], None]) -> asyncio.Future[None]:
        """Later work queues up behind it."""
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def about(self, seen: Observation, work: Callable[[], T]) -> T:
        """Raises StaleError. Where screen after screen goes, as in a moving world, the answer is awaited."""
        return await _insist(lambda: self._while_shown(seen, work))

    async def _while_shown(self, seen: Observation, work: Callable[[], T]) -> T:
        answer = asyncio.get_running_loop().run_in_executor(self._thread, work)
        try:
            outrun = await self._goes_first(seen, answer)
            self._outrun = self._outrun + 1 if outrun else 0
            if not outrun or self._outrun > MOST_CANCELLATIONS:
                return await answer
            while not answer.done():  # the work may be between two calls
                self._cancel()
                await asyncio.wait([answer], timeout=_CANCEL_AGAIN_S)
        except asyncio.CancelledError:
            answer.cancel()
            self._cancel()
            raise
        if not isinstance(answer.exception(), CallCancelledError):
            return answer.result()
        log.info("stale", seconds=round(time.perf_counter() - seen.frame.time, 3))
        raise StaleError

    async def _goes_first(self, seen: Observation, answer: asyncio.Future[Any]) -> bool:
        polls = 0
        while polls < _GONE_POLLS:
            if (await asyncio.wait([answer], timeout=_POLL_S))[0]:
                return False
            polls = polls + 1 if is_replaced(seen, self._observer.frame or seen.frame) else 0
        return True


async def _insist(attempt: Callable[[], Awaitable[T]]) -> T:
    """A lost call says nothing about the game, so it must never pass for a failed step."""
    tries = 0
    while True:
        try:
            return await attempt()
        except CallCancelledError:
            raise
        except ModelCallError as error:
            if (tries := tries + 1) == MOST_TRIES:
                raise ModelError(f"The run cannot go on without its model's answer. {error}") from error
            log.warning("a model call was lost, so it is made again", reason=str(error))


def is_replaced(seen: Observation, now: Frame) -> bool:
    """Whether most labels have left their places. Nothing is read, as the model needs the processor."""
    if now.pixels is seen.frame.pixels:
        return False
    if now.pixels.shape != seen.frame.pixels.shape:
        return True
    labels = seen.labels[:: len(seen.labels) // _WITNESSES + 1]
    return sum(not _stands(label.box, seen.frame, now) for label in labels) > len(labels) / 2


def _stands(box: Box, before: Frame, now: Frame) -> bool:
    """By correlation, which outlasts a dimming and scenery that moves behind the letters."""
    old, new = box.crop(before.pixels), box.crop(now.pixels)
    return not old.size or bool(cv2.matchTemplate(new, old, cv2.TM_CCOEFF_NORMED)[0, 0] > _SAME_LETTERING)
