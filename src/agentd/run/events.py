"""Hands structlog's events to whoever listens: the console, the run folder, the status board."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

import structlog
from structlog.typing import EventDict

Event = Mapping[str, Any]
"""`event` (its name), `level`, `time` (seconds since the command began), and the event's own fields."""

Listener = Callable[[Event], None]


class Events:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []
        self._lock = threading.RLock()
        self._began = time.perf_counter()
        self.censor: Callable[[Event], Event] = lambda event: event
        """Hides typed text. Every event passes through it before any listener hears it."""
        structlog.configure(
            processors=[self._dispatch],
            wrapper_class=structlog.make_filtering_bound_logger(0),
            logger_factory=structlog.ReturnLoggerFactory(),  # the default needs a stdout
        )

    @contextlib.contextmanager
    def heard_by(self, listener: Listener) -> Iterator[None]:
        """Listeners run on the thread that logs, one at a time, and must be quick."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)

    def _dispatch(self, _logger: object, level: str, fields: EventDict) -> NoReturn:
        event = {"time": round(time.perf_counter() - self._began, 3), "level": level, "event": "", **fields}
        with self._lock:
            heard = self.censor(event)
            for listener in self._listeners:
                listener(heard)
        raise structlog.DropEvent
