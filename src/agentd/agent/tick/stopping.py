"""Watches a task's `stop_when`. The tick notices it, and a reading of the whole screen confirms it."""

import asyncio
import contextlib
import math
import time
from collections.abc import Sequence
from functools import partial

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Observer
from agentd.agent.tick.live import LiveConditions, alike
from agentd.agent.verification.steadiness import is_fading, is_touched
from agentd.config.conditions import Condition
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Frame, Observation, Scene
from agentd.perception.screens import likeness
from agentd.run.outcome import Cause, Ending, Outcome

_HOLD_S = 0.2
"""How long the condition must hold, as a rule."""
_BLINK_S = 1.3
"""The same for missing words, which may only be blinking."""
_ELSEWHERE_S = 5.0
"""The same for something that is missing because the game shows another screen altogether."""
_SHARED_LABELS = 0.2


class StopMonitor:
    def __init__(
        self,
        condition: Condition,
        live: LiveConditions,
        evaluator: ConditionEvaluator,
        observer: Observer,
        popups: Sequence[Condition],
    ) -> None:
        self._condition, self._live, self._evaluator, self._observer = condition, live, evaluator, observer
        self._popups = popups
        self._true_since: float | None = None
        self._false_since: float | None = None
        self._last_false: Observation | None = None
        self._popup: Frame | None = None
        """The frame on which the condition seemed to hold only because a pop-up hid something."""
        self._suspected = asyncio.Event()

    def tick(self, frame: Frame) -> None:
        truth, seen = self._live.truth(self._condition, frame), self._observer.observation
        self._true_since = (self._true_since or frame.time) if truth else None
        self._false_since = (self._false_since or frame.time) if truth is False else None
        self._popup = self._popup if truth else None
        if seen and self._false_since and seen.frame.time >= self._false_since:
            self._last_false = seen
        (self._suspected.set if truth else self._suspected.clear)()

    async def until_it_holds(self) -> Ending:
        with contextlib.suppress(GameClosedError):  # the loop deals with a game that has closed
            while not await self._confirm():
                await self._suspected.wait()
            return Ending(Outcome.FAILED, f"stop_when ended the run: {self._condition} holds.", Cause.GAME)
        while True:
            await asyncio.Event().wait()

    @property
    def holds_back(self) -> bool:
        """Whether the condition seems to hold, and that is neither confirmed nor has passed."""
        if not self._true_since or time.perf_counter() - self._true_since >= 2 * _ELSEWHERE_S:
            return False
        # Under a pop-up the steps must go on, so that an interrupt can close it.
        return not (self._popup and self._observer.frame and alike(self._popup, self._observer.frame))

    async def settle(self) -> None:
        while self.holds_back:
            await self._observer.next_frame()

    async def _confirm(self) -> bool:
        if (since := self._true_since) is None:
            return False
        if await self._holds_on_the_same_screen(since):
            return True
        seen = await self._observer.look()
        await asyncio.sleep(seen.frame.time + _HOLD_S - time.perf_counter())
        truths = await self._observer.run(partial(self._true_leaves, seen))
        now = await self._observer.next_frame()
        if not truths or self._true_since != since or is_fading(seen, now, None):
            return False
        return now.time - since >= self._time_to_hold(truths, seen)

    async def _holds_on_the_same_screen(self, since: float) -> bool:
        """Where little else has changed and most words still stand, the screen need not be read again."""
        before = self._last_false
        if before is None or any(leaf.no_text for leaf in self._condition.leaves()):
            return False
        await asyncio.sleep(since + _HOLD_S - time.perf_counter())
        now = await self._observer.next_frame()
        if self._true_since != since or not alike(before.frame, now) or is_fading(before, now, None):
            return False
        standing = sum(not is_touched(label.box, before.frame, now) for label in before.labels)
        return before.scene is not Scene.LOADING and standing > len(before.labels) / 2

    def _true_leaves(self, seen: Observation) -> list[Condition]:
        if not self._evaluator.holds(self._condition, seen):
            return []
        truths = [leaf for leaf in self._condition.leaves() if self._evaluator.holds(leaf, seen)]
        # A pop-up hides or dims what lies beneath it, and an interrupt is about to clear it.
        hidden = all(leaf.is_of_absence for leaf in truths)
        excused = hidden and any(self._evaluator.holds(popup, seen) for popup in self._popups)
        self._popup = seen.frame if excused else None
        return [] if excused else truths

    def _time_to_hold(self, truths: list[Condition], seen: Observation) -> float:
        """A bar that has gone with the rest of the screen reads as empty, and so does any missing word."""
        before = self._last_false
        if before and before.labels and all(map(self._is_absence, truths)):
            if not seen.labels:
                return math.inf
            if likeness(before.labels, seen.labels) < _SHARED_LABELS:
                return _ELSEWHERE_S
        return _BLINK_S if any(leaf.no_text for leaf in truths) else _HOLD_S

    def _is_absence(self, leaf: Condition) -> bool:
        if not leaf.sensor:
            return leaf.no_text is not None
        sensor = self._evaluator.pixel_sensors.sensors[leaf.sensor]
        return leaf.above is None and not (sensor.when or sensor.number or sensor.finds)
