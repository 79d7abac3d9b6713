"""Every sensor's latest reading, for display, and whether the task's progress sensor is rising."""

import asyncio
import math
import time
from dataclasses import replace
from functools import partial
from typing import NoReturn

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Observer
from agentd.agent.tick.live import LiveConditions
from agentd.perception.geometry import Box

_PIXELS_S = 0.1
_TEXT_S = 0.5
_NOISE = 0.005


class Progress:
    """Notes when the progress sensor last rose. After a fall, as in a new battle, it rises from there."""

    def __init__(self, sensor: str | None) -> None:
        self.sensor = sensor
        self.reading: float | None = None
        self.rose_at = -math.inf
        self._lowest: float | None = None

    def note(self, reading: float | None) -> None:
        self.reading = reading
        if reading is None:
            return
        if self._lowest is not None and reading > self._lowest + _NOISE:
            self.rose_at = time.perf_counter()
        elif self._lowest is not None:
            reading = min(reading, self._lowest)
        self._lowest = reading


class Readings:
    def __init__(
        self, observer: Observer, evaluator: ConditionEvaluator, live: LiveConditions, progress: Progress
    ) -> None:
        self._observer, self._evaluator, self._live, self.progress = observer, evaluator, live, progress
        self.values: dict[str, float | None] = dict.fromkeys(evaluator.pixel_sensors.sensors)
        self.reasons: dict[str, str] = {}
        """Why those that are unknown are."""
        self.areas: dict[str, Box] = {}

    async def read_progress(self) -> float | None:
        """Reads the progress sensor on the screen as it is now."""
        if name := self.progress.sensor:
            seen = await self._observer.look()
            self.progress.note(await self._observer.run(partial(self._evaluator.reading, name, seen)))
        return self.progress.reading

    async def read_forever(self) -> NoReturn:
        """Keeps the readings fresh. It asks for no new observation, so a `when` on text uses the last one."""
        slow = [name for name in self.values if self._live.needs_reading(name)]
        due = 0.0
        if not self.values:
            await asyncio.Event().wait()
        while True:
            await asyncio.sleep(_PIXELS_S)
            if not (frame := self._observer.frame):
                continue
            fresh = {name: self._live.reading(name, frame) for name in self.values if name not in slow}
            why = {n: self._live.why_unknown(n, frame) if v is None else "" for n, v in fresh.items()}
            self.areas = self._evaluator.pixel_sensors.outlines(frame)
            if slow and (seen := self._observer.observation) and frame.time >= due:
                for name in slow:
                    fresh[name], why[name] = await self._observer.run(
                        partial(self._evaluator.explained, name, replace(seen, frame=frame))
                    )
                now = time.perf_counter()
                due = now + max(_TEXT_S, now - frame.time)
            self.values = self.values | fresh
            self.reasons = {name: reason for name, reason in (self.reasons | why).items() if reason}
            if self.progress.sensor in fresh:
                self.progress.note(fresh[self.progress.sensor])
