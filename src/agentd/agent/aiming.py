"""Brings the pointer onto a described target, and makes sure that the target is still under it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import structlog

from agentd.actuation.actions import Move
from agentd.actuation.executor import Executor
from agentd.actuation.guard import RefusedError
from agentd.agent.motion import difference
from agentd.agent.screens import is_among, likeness, same_screen, same_text, settled
from agentd.agent.senses import Deadline, Senses
from agentd.grounding.localizer import Localizer
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Observation, Scene
from agentd.perception.windows import Desktop

log = structlog.get_logger()

_HOVER_S = 0.05  # on top of the executor's own pause
# A match by meaning could be a neighbour of a target that is still to appear.
_SETTLE_S = 0.6

_CLEARANCE_PX = 56
_NEIGHBOURS = 5
_REDRAWN_LEVELS, _REDRAWN_SHARE = 48, 0.4


class NotFoundError(Exception):
    def __init__(self, description: str, grounding: Grounding | None, seen: Observation) -> None:
        why = grounding.reason if grounding else "the game is still loading"
        super().__init__(f"'{description}' was not found: {why}")
        self.seen = seen


class Aimer:
    def __init__(self, senses: Senses, localizer: Localizer, executor: Executor, desktop: Desktop) -> None:
        self._senses, self._executor, self._desktop = senses, executor, desktop
        self.localizer = localizer
        self.thread = ThreadPoolExecutor(1, "grounding")
        self.seconds = 0.0
        """Spent on grounding so far."""

    async def find(
        self, description: str, deadline: Deadline, avoid: Sequence[Box] = (), may_park: bool = True
    ) -> tuple[Observation, Grounding]:
        """Looks until the target is there or the time is up. Raises NotFoundError."""
        asked: Observation | None = None
        since: Observation | None = None
        grounding: Grounding | None = None
        while True:
            seen = await self._senses.look()
            since = since if since and same_screen(since, seen) else seen
            if seen.scene is Scene.LOADING:
                asked = grounding = None
            elif asked is None or not _same_marks(asked, seen):
                asked, grounding = seen, await self.locate(description, seen, avoid)
            late = deadline.passed(seen)
            if grounding and grounding.point and grounding.literal:
                return seen, grounding
            if may_park and grounding:
                may_park = False
                if await self.park(seen):
                    continue
            steady = settled(since, seen) and seen.frame.time - since.frame.time >= _SETTLE_S
            if grounding and grounding.point and (steady or late):
                return seen, grounding
            if late:
                raise NotFoundError(description, grounding, seen)

    async def locate(self, description: str, seen: Observation, avoid: Sequence[Box] = ()) -> Grounding:
        loop = asyncio.get_running_loop()
        began = loop.time()
        work = partial(self.localizer.locate, description, seen, avoid)
        try:
            return await loop.run_in_executor(self.thread, work)
        finally:
            self.seconds += loop.time() - began

    async def sees(self, description: str, seen: Observation) -> bool:
        return await asyncio.get_running_loop().run_in_executor(
            self.thread, self.localizer.sees, description, seen
        )

    async def hover(self, point: Point, seen: Observation) -> Observation:
        await self._executor.perform(Move(point), seen)
        await asyncio.sleep(_HOVER_S)
        return await self._senses.look()

    async def park(self, seen: Observation) -> bool:
        """Moves the pointer off the marks, if it is on them: a game's cursor and its tooltips hide text."""
        spot = _free_spot(seen, seen.frame.from_screen(self._desktop.pointer()))
        if spot is None:
            return False
        try:
            await self._executor.perform(Move(spot), seen)
        except RefusedError as error:
            log.debug("not_parked", reason=str(error))
            return False
        await asyncio.sleep(_HOVER_S)
        return True


def has_moved(grounding: Grounding, before: Observation, after: Observation) -> bool:
    """Whether the screen was rearranged, so that something else may now lie at the point."""
    assert grounding.point and grounding.box
    if before.frame.window != after.frame.window or after.scene is Scene.LOADING:
        return True
    if grounding.mark and grounding.mark.text:
        text, point = grounding.mark.text, grounding.point
        here = [mark.text for mark in after.marks_at(point) if mark.text]
        if text in here:
            return False
        if any(mark.text in here and not mark.box.contains(point) for mark in before.labels):
            return True
        if any(
            mark.text == text and not mark.box.contains(point) and not is_among(mark, before.labels)
            for mark in after.labels
        ):
            return True
    others = [mark for mark in before.labels if not mark.box.contains(grounding.point)]
    near = sorted(others, key=lambda mark: mark.box.centre.distance(grounding.point or mark.box.centre))[
        :_NEIGHBOURS
    ]
    gone = sum(not is_among(mark, after.labels) for mark in near)
    return gone > len(near) / 2 and is_redrawn(grounding.box, before.frame, after.frame)


def looks_the_same(grounding: Grounding, before: Observation, after: Observation) -> bool:
    """False where the target reads differently now: a hover effect, or another control in its place."""
    assert grounding.point and grounding.box
    text = grounding.mark.text if grounding.mark else ""
    if not text:
        return not is_redrawn(grounding.box, before.frame, after.frame)
    return any(same_text(mark.text, text) for mark in after.labels if mark.box.intersect(grounding.box).area)


def is_redrawn(box: Box, before: Frame, after: Frame) -> bool:
    if before.pixels.shape != after.pixels.shape:
        return True
    changed = difference(box.crop(before.pixels), box.crop(after.pixels)) > _REDRAWN_LEVELS
    return bool(np.mean(changed) > _REDRAWN_SHARE)


def _same_marks(a: Observation, b: Observation) -> bool:
    if a.marks == b.marks:
        return True
    same_labels = [mark.text for mark in a.labels] == [mark.text for mark in b.labels]
    # Boxes round bits of a moving background come and go; asking again for each would only burn time.
    return same_labels and likeness(a.labels, b.labels) == 1 and b.frame.time - a.frame.time < _SETTLE_S


def _free_spot(seen: Observation, pointer: Point) -> Point | None:
    """The nearest place clear of all labels, or None where the pointer is clear already."""
    zones = [mark.box.grow(_CLEARANCE_PX) for mark in seen.labels]
    if not seen.frame.window.contains(pointer) or not any(zone.contains(pointer) for zone in zones):
        return None
    inner = seen.frame.window.part((0.08, 0.08, 0.92, 0.92))  # edges scroll the map in many games
    xs, ys = np.linspace(inner.x0, inner.x1, 24, dtype=int), np.linspace(inner.y0, inner.y1, 16, dtype=int)
    spots = [Point(int(x), int(y)) for x in xs for y in ys]
    free = [
        spot for spot in spots if not any(zone.contains(spot) for zone in zones) and not seen.marks_at(spot)
    ]
    return min(free, key=pointer.distance, default=None)
