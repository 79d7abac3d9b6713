"""Checks that the screen has not changed between finding a target and pressing it."""

import time
from collections import deque

from agentd.agent.observer import Deadline, Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.tempo import LATE_S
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
from agentd.perception.screens import screen_key

LONGEST_FADE_S = 4.0
_WATCH_S = 0.2
"""How long the picture's own motion is watched before an input goes out."""
_FRESH_S = 0.02
_KNOWN_TARGETS = 512


class AimAgainError(Exception):
    """Nothing was pressed, because the screen or the desktop changed on the way."""


class Precautions:
    """Each method raises AimAgainError or InterruptionError if the input must not go out yet."""

    def __init__(self, observer: Observer, aimer: Aimer) -> None:
        self._observer, self._aimer = observer, aimer
        self._known: deque[int] = deque(maxlen=_KNOWN_TARGETS)
        """The places and pixels of targets that have been watched, and have stayed."""
        self._last: Observation | None = None
        """The picture that the last input went to."""

    async def look_again(
        self, grounding: Grounding, before: Observation, earlier: Grounding | None
    ) -> Observation:
        hovered = await self._observer.glance_again(before)
        await self._observer.check_interrupts(hovered)
        if has_moved(grounding, before, hovered):
            raise AimAgainError("the target keeps moving")
        if not _found_twice(grounding, earlier) and not looks_the_same(grounding, before, hovered):
            await self._aimer.park(hovered)
            raise AimAgainError("the target changed under the pointer")
        return hovered

    async def watch_a_moment(
        self,
        before: Observation,
        target: Box | None,
        still_since: float | None,
        may_hurry: bool,
        deadline: Deadline,
        moving: bool,
    ) -> Frame:
        """`still_since` is when the picture came up, if it stood until the pointer moved."""
        observer, began = self._observer, before.frame.time if still_since is None else still_since
        observer.tempo.note_screen(screen_key(before), target is not None)
        if target is None or still_since is None:
            seconds = _WATCH_S
        else:
            is_known = may_hurry and observer.tempo.is_prompt and self._knows(target, before)
            seconds = 0 if is_known else LATE_S
        frame = await observer.frame_since(began + seconds)
        # Games ignore input while a screen fades in, and the rest of the fade would pass for an effect.
        if not moving and deadline.elapsed < LONGEST_FADE_S and is_fading(before, frame, target):
            raise AimAgainError("the screen is fading")
        return frame

    async def last_look(self, grounding: Grounding | None, hovered: Observation) -> Observation:
        """A last check, as reading takes time and a pause may intervene. The guard judges the result."""
        if not (grounding or self._observer.is_interruptible):
            return hovered
        frame = await self._observer.frame_since(time.perf_counter() - _FRESH_S)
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

    def note_passed(self, before: Observation, target: Box | None, is_still: bool) -> None:
        """The input is about to go out."""
        self._last = before
        self._observer.tempo.note_screen(screen_key(before), target is not None)
        if is_still and self._observer.has_acted:
            self._observer.tempo.note_calm_step()
        if is_still and target and (look := _look_of(target, before)) not in self._known:
            self._known.append(look)

    def _knows(self, target: Box, seen: Observation) -> bool:
        """Whether the target has stood just so on this screen through an earlier watch."""
        look = _look_of(target, seen)
        return look in self._known or (self._last is not None and look == _look_of(target, self._last))


def _look_of(target: Box, seen: Observation) -> int:
    return hash((screen_key(seen), target, target.crop(seen.frame.pixels).tobytes()))


def _found_twice(grounding: Grounding, earlier: Grounding | None) -> bool:
    """Whether two aims found the same target. If so, only a hover or an animation changed its look."""
    return bool(earlier and earlier.point and grounding.box and grounding.box.contains(earlier.point))
