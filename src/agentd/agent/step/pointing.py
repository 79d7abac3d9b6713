"""Puts the pointer on a point, or the game's own cursor where that goes by the mouse's motion alone."""

import asyncio
import contextlib
import math
import time
from functools import partial

import structlog

from agentd.actuation.actions import Look, Move
from agentd.actuation.executor import Executor
from agentd.actuation.guard import RefusedError
from agentd.actuation.paths import OwnCursor
from agentd.agent.observer import Observer
from agentd.agent.verification.steadiness import is_redrawn
from agentd.game.lifecycle import GameClosedError
from agentd.perception.controls.cursor import find_cursor
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Observation
from agentd.perception.windows import Desktop

log = structlog.get_logger()

_HOVER_S = 0.05  # on top of the executor's own pause
_NUDGE = Point(32, 16)
"""Wider than a cursor. It goes both ways, so that a paddle does not pass for one."""
_TRIALS = 1, 3
"""Nudges up and left, since the other edges hide a cursor. The one nudge back is then watched."""
_DRAWN_S, _APART_S, _SLOWEST_FRAME_S = 0.1, 0.05, 0.8
_MOST_PUSHES, _MOST_DOUBTS = 6, 3
_CLOSE_PX, _AT_POINTER_PX, _DRIFT_PX = 3, 16, 100
_CURSOR_SHARE = 0.03


class Pointing:
    def __init__(self, observer: Observer, executor: Executor, desktop: Desktop) -> None:
        self._observer, self._executor, self._desktop = observer, executor, desktop
        self._doubts_left = _MOST_DOUBTS
        self._is_recentred = False
        """The game puts the pointer back after each motion, so the pointer never meets an edge."""

    @property
    def place(self) -> Point:
        """Where the game takes the mouse to be, on the screen."""
        return own.place if (own := self._executor.own_cursor) else self._desktop.pointer()

    async def point_at(self, point: Point, seen: Observation) -> None:
        """Raises RefusedError."""
        executor, target = self._executor, seen.frame.to_screen(point)
        if executor.own_cursor and not self._desktop.hides_pointer():
            executor.own_cursor = None
        if executor.own_cursor:
            await self._bring(await self._find(seen), target, seen)
            return
        await self.move(point, seen)
        if not await self._is_suspect(point, seen):
            return
        if cursor := await self._discover(seen):
            log.info("the game draws its own cursor", gain=round(cursor.gain, 2))
            await self._bring(cursor, target, seen)
        else:
            await self.move(point, seen)

    async def move(self, point: Point, seen: Observation, is_waited_for: bool = True) -> None:
        """Moves the pointer itself, and waits until the game has shown whatever it shows for that."""
        tempo, longest = self._observer.tempo, self._executor.pause_s + _HOVER_S
        await self._executor.perform(Move(point), seen, pauses=False)
        if not is_waited_for:
            return
        tempo.note_input(is_move=True)
        if not tempo.is_prompt:
            await asyncio.sleep(longest)
            return
        with contextlib.suppress(TimeoutError, GameClosedError):  # the next look finds that out
            async with asyncio.timeout(longest):
                await self._observer.come_to_rest(math.inf)

    async def _is_suspect(self, point: Point, seen: Observation) -> bool:
        """Whether the pointer is hidden, and neither a cursor nor a highlight has come up where it is."""
        if not (self._doubts_left and self._desktop.hides_pointer()):
            return False
        self._doubts_left -= 1
        spot, end = Box(*point, *point).grow(_AT_POINTER_PX), time.perf_counter() + _SLOWEST_FRAME_S
        while not is_redrawn(spot, seen.frame, now := await self._observer.next_frame(), _CURSOR_SHARE):
            if now.time >= end:
                log.info("nothing shows at the hidden pointer")
                return True
        return False

    async def _discover(self, seen: Observation) -> OwnCursor | None:
        """A menu that shifts under the pointer can pass for a cursor once, but not on two diagonals."""
        first = await self._find(seen)
        if first is None or (
            first.place.distance(first.pointer) <= _AT_POINTER_PX and _is_near(first.gain, 1)
        ):
            return None
        second = await self._find(seen, Point(_NUDGE.x, -_NUDGE.y))
        agrees = (
            second and _is_near(second.gain, first.gain) and second.place.distance(first.place) <= _DRIFT_PX
        )
        return second if agrees else None

    async def _bring(self, cursor: OwnCursor | None, target: Point, seen: Observation) -> None:
        for _ in range(_MOST_PUSHES):
            if cursor is None:
                raise RefusedError("the game's own cursor is out of sight")
            if cursor.place.distance(target) <= _CLOSE_PX * max(1, cursor.gain):
                self._executor.own_cursor = cursor._replace(place=target)
                return
            self._executor.own_cursor = cursor
            await self._push(cursor, target, seen)
            cursor = await self._find(seen)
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

    async def _find(self, seen: Observation, nudge: Point = _NUDGE) -> OwnCursor | None:
        room = _room(seen)
        for away in _TRIALS:
            x, y = self._desktop.pointer()
            dx = nudge.x if room.x0 <= x - away * nudge.x < room.x1 else -nudge.x
            dy = nudge.y if room.y0 <= y - away * nudge.y < room.y1 else -nudge.y
            if not room.contains(Point(x - away * dx, y - away * dy)):
                continue
            before, left = await self._nudge(Point(-away * dx, -away * dy), seen), self._desktop.pointer()
            after, pointer = await self._nudge(Point(dx, dy), seen), self._desktop.pointer()
            if sighting := await self._observer.run(partial(find_cursor, before, after, Point(dx, dy))):
                self._is_recentred = pointer == left
                return OwnCursor(seen.frame.to_screen(sighting.tip), pointer, sighting.gain)
        return None

    async def _nudge(self, motion: Point, seen: Observation) -> list[Image]:
        await self._executor.perform(Look(*motion), seen)
        first = await self._observer.frame_since(time.perf_counter() + _DRAWN_S)
        return [first.pixels, (await self._observer.frame_since(first.time + _APART_S)).pixels]


def _room(seen: Observation) -> Box:
    """Where on the screen the pointer may go."""
    return seen.frame.window.grow(-1).shift(*seen.frame.origin)


def _is_near(gain: float, other: float) -> bool:
    return abs(gain - other) <= 0.15 * other
