"""Answers conditions on the tick. Those that need text are answered in the background, and expire."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NoReturn, TypeVar, cast

from agentd.agent.conditions.evaluator import BETWEEN_SCREENS, ConditionEvaluator, Truth, joined, within
from agentd.agent.observer import Observer
from agentd.config.conditions import Condition
from agentd.game.lifecycle import GameClosedError
from agentd.perception.geometry import Image
from agentd.perception.motion import BOLD, difference
from agentd.perception.observation import Frame, Observation, Scene
from agentd.perception.sensors import is_blank

T = TypeVar("T")

EXPIRY_S = 2.0
"""How long an answer lasts from when it was worked out, or three refreshes on a slower computer."""
_LONGEST_EXPIRY_S = 10.0
_REFRESH_S = 0.15
_SIZING_REST = 9
_SAMPLE_STEP = 16
_OTHER_SCREEN_SHARE = 0.02


class LiveConditions:
    def __init__(
        self, observer: Observer, evaluator: ConditionEvaluator, watched: Iterable[Condition]
    ) -> None:
        self._observer, self._evaluator, self._sensors = observer, evaluator, evaluator.pixel_sensors
        self._slow = list(
            dict.fromkeys(leaf for condition in watched for leaf in self._slow_leaves(condition))
        )
        self._answers: dict[Condition, Truth] = {}
        self._template_missed = asyncio.Event()
        self._answered_at, self._expiry_s = 0.0, EXPIRY_S
        self._between: tuple[Frame | None, bool] = None, False
        self._known: tuple[Image | None, dict[object, Any]] = None, {}

    def truth(self, condition: Condition, frame: Frame) -> Truth:
        """Whether the condition holds on this frame, or None for unknown. It never waits."""
        if parts := condition.all or condition.any:
            return joined(condition, (self.truth(part, frame) for part in parts))
        if not (condition.file or condition.window) and self._is_between_screens(frame):
            return None
        if self._is_slow(condition):
            return self._answers.get(condition) if frame.time - self._answered_at < self._expiry_s else None
        if condition.image:
            area = frame.window.part(condition.region or (0, 0, 1, 1))
            match = partial(self._sensors.match, condition.image, area, frame)
            return self._once(condition, frame, match) is not None
        assert condition.sensor
        return within(self.reading(condition.sensor, frame), condition)

    def reading(self, name: str, frame: Frame) -> float | None:
        known = not self._is_between_screens(frame) and all(
            self.truth(when, frame) for when in self._sensors.preconditions(name)
        )
        if not known:
            return None
        read = partial(self._sensors.read, name, frame)
        return read() if self._sensors.sensors[name].motion else self._once(name, frame, read)

    def why_unknown(self, name: str, frame: Frame) -> str:
        """For a sensor that has no `reading`."""
        if self._is_between_screens(frame):
            return BETWEEN_SCREENS
        when = next((w for w in self._sensors.preconditions(name) if not self.truth(w, frame)), None)
        return f"it is read only when {when}" if when else self._sensors.why_unknown(name, frame)

    def unread(self, frame: Frame) -> Observation:
        """A view without marks, for conditions that need none."""
        return Observation(frame, (), Scene.LOADING if self._is_between_screens(frame) else Scene.WORLD)

    def needs_reading(self, name: str) -> bool:
        whens = self._sensors.preconditions(name)
        return bool(self._sensors.sensors[name].number or any(any(self._slow_leaves(when)) for when in whens))

    def needs_marks(self, condition: Condition) -> bool:
        """Whether the whole screen must be read to answer it."""
        return any(map(self._needs_marks, condition.leaves()))

    async def refresh_forever(self) -> NoReturn:
        """Keeps the background answers fresh, with at most half of the perception thread's time."""
        with contextlib.suppress(GameClosedError):
            while self._slow:
                began = time.perf_counter()
                seen = await self._view()
                self._answers = await self._observer.run(partial(self._answer, seen))
                self._answered_at = time.perf_counter()
                self._expiry_s = min(max(EXPIRY_S, 3 * (self._answered_at - began)), _LONGEST_EXPIRY_S)
                await asyncio.sleep(min(max(_REFRESH_S, self._answered_at - began), EXPIRY_S / 4))
        while True:
            await asyncio.Event().wait()

    async def size_templates_forever(self) -> NoReturn:
        """Tries the sizes that the tick has no time for, in a tenth of the perception thread's time."""
        while True:
            await self._template_missed.wait()
            self._template_missed.clear()
            while self._sensors.may_be_resized:
                began = time.perf_counter()
                if await self._observer.run(self._sensors.try_other_sizes):
                    self._known = None, {}
                await asyncio.sleep(max(_REFRESH_S, _SIZING_REST * (time.perf_counter() - began)))

    def _once(self, key: object, frame: Frame, read: Callable[[], T]) -> T:
        """Calls `read` once for each picture. Frames share their pixels while the picture stays the same."""
        if frame.pixels is not self._known[0]:
            self._known = frame.pixels, {}
        if key not in (known := self._known[1]):
            known[key] = read()
            if self._sensors.may_be_resized:
                self._template_missed.set()
        return cast(T, known[key])

    def _answer(self, seen: Observation) -> dict[Condition, Truth]:
        return {leaf: self._evaluator.holds(leaf, seen) for leaf in self._slow}

    async def _view(self) -> Observation:
        if not any(map(self._needs_marks, self._slow)):
            return self.unread(await self._observer.next_frame())
        earlier = self._observer.observation
        while not self._observer.may_read and self._observer.observation is earlier:
            await self._observer.next_frame()
        latest = self._observer.observation
        fresh = latest and time.perf_counter() - latest.frame.time - latest.seconds < _REFRESH_S
        return latest if latest and fresh else await self._observer.look()

    def _is_slow(self, leaf: Condition) -> bool:
        return bool(self._sensors.sensors[leaf.sensor].number) if leaf.sensor else not leaf.image

    def _slow_leaves(self, condition: Condition) -> Iterator[Condition]:
        for leaf in condition.leaves():
            if self._is_slow(leaf):
                yield leaf
            elif leaf.sensor:
                for when in self._sensors.preconditions(leaf.sensor):
                    yield from self._slow_leaves(when)

    def _needs_marks(self, leaf: Condition) -> bool:
        if leaf.sensor:
            whens = self._sensors.preconditions(leaf.sensor)
            return any(self._needs_marks(part) for when in whens for part in when.leaves())
        return not (leaf.file or leaf.window or leaf.image)

    def _is_between_screens(self, frame: Frame) -> bool:
        """Whether the frame is blank, or is still the picture that was last read as a loading screen."""
        if frame is not self._between[0]:
            seen = self._observer.observation
            loading = seen is not None and seen.scene is Scene.LOADING and bool(seen.labels)
            between = self._once(is_blank, frame, lambda: is_blank(frame.window.crop(frame.pixels)))
            self._between = frame, between or bool(seen and loading and alike(seen.frame, frame))
        return self._between[1]


def alike(a: Frame, b: Frame) -> bool:
    if a.pixels is b.pixels:
        return True
    if a.pixels.shape != b.pixels.shape:
        return False
    first, second = (frame.pixels[::_SAMPLE_STEP, ::_SAMPLE_STEP].copy() for frame in (a, b))
    return bool((difference(first, second) > BOLD).mean() < _OTHER_SCREEN_SHARE)
