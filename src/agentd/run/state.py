"""Whether the run is running, paused or stopped. A stop outranks a pause, and cannot be undone."""

import threading
import time
from collections.abc import Callable
from enum import StrEnum

import structlog

log = structlog.get_logger()


class Pause(StrEnum):
    USER = "paused by the user"
    MOUSE = "the mouse was moved"
    FOCUS = "the game is not in front"
    HIDDEN = "the game is minimised or off screen"


_ENDED_BY_USER = {Pause.USER, Pause.MOUSE}


class RunState:
    """Safe to change from any thread, so that keys come up without waiting for the loop."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pauses: set[Pause] = set()
        self._paused_at = 0.0
        self._paused_for = 0.0
        self._listeners: list[Callable[[bool], None]] = []
        self.stop_reason: str | None = None

    @property
    def running(self) -> bool:
        return self.stop_reason is None and not self._pauses

    @property
    def pauses(self) -> list[Pause]:
        with self._lock:
            return sorted(self._pauses)

    def on_change(self, listener: Callable[[bool], None]) -> None:
        """The listener hears whether input may go out: now, and on every change."""
        with self._lock:
            self._listeners.append(listener)
            listener(self.running)

    def stop(self, reason: str) -> None:
        with self._lock:
            self.stop_reason = self.stop_reason or reason
            self._announce()

    def request_stop(self, reason: str) -> None:
        """Takes no lock, so a signal handler may call it. The event loop then calls `stop`."""
        self.stop_reason = self.stop_reason or reason

    def set_pause(self, why: Pause, paused: bool = True) -> None:
        with self._lock:
            if paused == (why in self._pauses):
                return
            if not self._pauses:
                self._paused_at = time.perf_counter()
            self._pauses ^= {why}
            if not self._pauses:
                self._paused_for += time.perf_counter() - self._paused_at
            self._announce()
        if paused:
            log.info("paused", reason=why.value)
        elif self.running:
            log.info("resumed")

    def resume(self) -> None:
        for why in _ENDED_BY_USER:
            self.set_pause(why, False)

    def toggle_pause(self) -> None:
        if _ENDED_BY_USER.isdisjoint(self.pauses):
            self.set_pause(Pause.USER)
        else:
            self.resume()

    def clock(self) -> float:
        """Seconds that stand still during a pause, so that no step times out in one."""
        with self._lock:
            return (self._paused_at if self._pauses else time.perf_counter()) - self._paused_for

    def _announce(self) -> None:
        for listener in self._listeners:
            listener(self.running)
