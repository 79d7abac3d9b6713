"""Puts the pointer on a point, or the game's own cursor where that goes by the mouse's motion alone."""

import time
from functools import partial

import structlog

from agentd.actuation.actions import Look, Move
from agentd.actuation.executor import Executor
from agentd.actuation.guard import RefusedError
from agentd.actuation.paths import OwnCursor
from agentd.agent.observer import Observer
from agentd.perception.controls.cursor import find_cursor
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Observation
from agentd.perception.windows import Desktop

log = structlog.get_logger()

_NUDGE = Point(32, 16)
"""Wider than a cursor. It goes both ways, so that a paddle does not pass for one."""
_TRIALS = ((1, -1), (-3, 1), (5, -1))
"""In nudges. The first of each pair takes a cursor away from an edge, and the second is watched."""
_DRAWN_S, _APART_S = 0.1, 0.05
_MOST_PUSHES, _MOST_VAIN_SEARCHES = 6, 2
_CLOSE_PX = 3


class Pointing:
    def __init__(self, observer: Observer, executor: Executor, desktop: Desktop) -> None:
        self._observer, self._executor, self._desktop = observer, executor, desktop
        self._searches_left = _MOST_VAIN_SEARCHES
        self._is_recentred = False
        """The game puts the pointer back after each motion, so the pointer never meets an edge."""

    @property
    def place(self) -> Point:
        """Where the game takes the mouse to be, on the screen."""
        return own.place if (own := self._executor.own_cursor) else self._desktop.pointer()

    async def point_at(self, point: Point, seen: Observation) -> None:
        """Only a game that hides the system's pointer is searched for a cursor. Raises RefusedError."""
        executor = self._executor
        if executor.own_cursor and not self._desktop.hides_pointer():
            executor.own_cursor = None
        if executor.own_cursor is None:
            await executor.perform(Move(point), seen)
            if not (self._searches_left and self._desktop.hides_pointer()):
                return
        if cursor := await self._find(seen):
            await self._bring(cursor, seen.frame.to_screen(point), seen)
        elif executor.own_cursor:
            raise RefusedError("the game's own cursor is out of sight")
        else:
            self._searches_left = max(0, self._searches_left - 1)
            await executor.perform(Move(point), seen)

    async def _bring(self, cursor: OwnCursor, target: Point, seen: Observation) -> None:
        if self._executor.own_cursor is None:
            log.info("the game draws its own cursor", gain=round(cursor.gain, 2))
        for _ in range(_MOST_PUSHES):
            self._executor.own_cursor = cursor
            if cursor.place.distance(target) <= _CLOSE_PX * max(1, cursor.gain):
                self._executor.own_cursor = cursor._replace(place=target)
                return
            await self._push(cursor, target, seen)
            if (found := await self._find(seen)) is None:
                break
            cursor = found
        raise RefusedError("the game's own cursor cannot be brought to the target")

    async def _push(self, cursor: OwnCursor, target: Point, seen: Observation) -> None:
        room, goal, (x, y) = _room(seen), cursor.pointer_for(target), cursor.pointer
        if self._is_recentred or room.contains(goal):
            await self._executor.perform(Look(goal.x - x, goal.y - y), seen)
            return
        # The pointer would leave the window. Going the other way, the cursor stops at the edge first.
        x = room.x0 if goal.x >= room.x1 else room.x1 - 1 if goal.x < room.x0 else x
        y = room.y0 if goal.y >= room.y1 else room.y1 - 1 if goal.y < room.y0 else y
        for stop in Point(x, y), room.centre:
            now = self._desktop.pointer()
            await self._executor.perform(Look(stop.x - now.x, stop.y - now.y), seen)

    async def _find(self, seen: Observation) -> OwnCursor | None:
        """None also where the cursor is drawn at the pointer, as in most games that draw one."""
        room, start = _room(seen), self._desktop.pointer()
        dx, dy = (
            size if at <= mid else -size for size, at, mid in zip(_NUDGE, start, room.centre, strict=True)
        )
        for away, back in _TRIALS[: None if self._executor.own_cursor else 2]:
            x, y = self._desktop.pointer()
            if not room.contains(Point(x + away * dx, y + away * dy)):
                continue
            before, left = await self._nudge(Point(away * dx, away * dy), seen), self._desktop.pointer()
            motion = Point(back * dx, back * dy)
            after, pointer = await self._nudge(motion, seen), self._desktop.pointer()
            on_frame = seen.frame.from_screen(pointer)
            if sighting := await self._observer.run(partial(find_cursor, before, after, motion, on_frame)):
                moved = Point(pointer.x - left.x, pointer.y - left.y)
                follows = sighting.is_at_the_pointer and sighting.shift.distance(moved) <= _CLOSE_PX
                if follows and self._executor.own_cursor is None:
                    self._searches_left = 0
                    return None
                self._is_recentred = pointer == left
                return OwnCursor(seen.frame.to_screen(sighting.tip), pointer, sighting.shift.x / motion.x)
        return None

    async def _nudge(self, motion: Point, seen: Observation) -> list[Image]:
        await self._executor.perform(Look(*motion), seen)
        first = await self._observer.frame_since(time.perf_counter() + _DRAWN_S)
        return [first.pixels, (await self._observer.frame_since(first.time + _APART_S)).pixels]


def _room(seen: Observation) -> Box:
    """Where on the screen the pointer may go."""
    return seen.frame.window.grow(-1).shift(*seen.frame.origin)
