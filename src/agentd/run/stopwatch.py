"""Splits a step's time into parts. Work beside the step, in other tasks, is not counted."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum


class Part(StrEnum):
    READING = "perception"
    GROUNDING = "grounding"
    POINTER = "pointer"
    WAITS = "waits"
    """Whatever is no other part."""
    PRESS = "press"
    VERIFICATION = "verification"


class Stopwatch:
    def __init__(self) -> None:
        self.began = self._since = time.perf_counter()
        self._part, self._seconds = Part.WAITS, dict.fromkeys(Part, 0.0)

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _RUNNING.set(self)
        try:
            yield
        finally:
            _RUNNING.reset(token)

    def switch(self, part: Part) -> Part:
        """Gives the part that was being timed."""
        earlier, now = self._part, time.perf_counter()
        self._seconds[earlier] += now - self._since
        self._part, self._since = part, now
        return earlier

    def read(self) -> dict[str, float]:
        """The parts add up to the time since `began`."""
        self.switch(self._part)
        return {part.value: round(seconds, 4) for part, seconds in self._seconds.items()}


_RUNNING: ContextVar[Stopwatch | None] = ContextVar("stopwatch", default=None)


@contextmanager
def timed(part: Part) -> Iterator[None]:
    """A part inside another is taken out of the outer one's time."""
    stopwatch = _RUNNING.get() or Stopwatch()
    outer = stopwatch.switch(part)
    try:
        yield
    finally:
        stopwatch.switch(outer)
