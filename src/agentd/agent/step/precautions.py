"""Checks that the screen has not changed between finding a target and pressing it."""

import math

from agentd.agent.observer import Deadline, Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.verification.steadiness import (
    has_moved,
    is_fading,
    is_touched,
    looks_the_same,
    may_hold_news,
    reads_the_same,
)
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Observation

LONGEST_FADE_S = 4.0
_WATCH_S = 0.2
"""How long the picture's own motion is watched before a key goes out."""
_CALM_STEPS = 4
"""So many steps in a row without such motion outlast the blink of a caret and the tick of a clock."""


class AimAgainError(Exception):
    """Nothing was pressed, because the screen or the desktop changed on the way."""


class Precautions:
    """Each method raises AimAgainError or InterruptionError if the input must not go out yet."""

    def __init__(self, observer: Observer, aimer: Aimer) -> None:
        self._observer, self._aimer = observer, aimer
        self._calm_steps = 0

    async def look_again(
        self, grounding: Grounding, before: Observation, earlier: Grounding | None
    ) -> Observation:
        hovered = await self._observer.look()
        await self._observer.check_interrupts(hovered)
        if has_moved(grounding, before, hovered):
            raise AimAgainError("the target keeps moving")
        if not _found_twice(grounding, earlier) and not looks_the_same(grounding, before, hovered):
            await self._aimer.park(hovered)
            raise AimAgainError("the target changed under the pointer")
        return hovered

    async def watch_a_moment(
        self, before: Observation, target: Box | None, deadline: Deadline, moving: bool
    ) -> Frame:
        # Where nothing moves by itself, the time since the last step's result has been watch enough.
        calm_since = self._observer.calm_since if self._calm_steps >= _CALM_STEPS else None
        frame = await self._observer.frame_since(min(calm_since or math.inf, before.frame.time) + _WATCH_S)
        self._calm_steps = self._calm_steps + 1 if self._observer.calm_since else 0
        # Games ignore input while a screen fades in, and the rest of the fade would pass for an effect.
        if not moving and deadline.elapsed < LONGEST_FADE_S and is_fading(before, frame, target):
            raise AimAgainError("the screen is fading")
        return frame

    async def last_look(self, grounding: Grounding | None, hovered: Observation) -> Observation:
        """A last check, as reading takes time and a pause may intervene. The guard judges the result."""
        if not (grounding or self._observer.is_interruptible):
            return hovered
        frame = await self._observer.next_frame()
        # A pop-up that has opened since the screen was read would swallow the input.
        if self._observer.is_interruptible and may_hold_news(hovered.frame, frame):
            await self._observer.check_interrupts(await self._observer.look())
            frame = await self._observer.next_frame()
        if not (grounding and grounding.box and is_touched(grounding.box, hovered.frame, frame)):
            return hovered
        now = await self._observer.look()
        await self._observer.check_interrupts(now)
        if has_moved(grounding, hovered, now) or not reads_the_same(grounding, hovered, now):
            raise AimAgainError("the target changed at the last moment")
        return now


def _found_twice(grounding: Grounding, earlier: Grounding | None) -> bool:
    """Whether two aims found the same target. If so, only a hover or an animation changed its look."""
    return bool(earlier and earlier.point and grounding.box and grounding.box.contains(earlier.point))
