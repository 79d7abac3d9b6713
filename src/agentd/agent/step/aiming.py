"""Finds a described target on the live game, and moves the pointer without pressing anything."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
import structlog

from agentd.actuation.actions import Drag, Scroll
from agentd.actuation.executor import Executor
from agentd.actuation.guard import RefusedError
from agentd.agent.models.thread import ModelThread, StaleError, is_replaced
from agentd.agent.observer import Deadline, Observer
from agentd.agent.step.places import ConfiguredTargets
from agentd.agent.step.pointing import Pointing
from agentd.agent.step.revealing.names import IconNames
from agentd.grounding.localizer import Localizer
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Mark, Observation, Scene
from agentd.perception.screens import likeness, same_screen, settled
from agentd.perception.windows import Desktop
from agentd.run.stopwatch import Part, timed

log = structlog.get_logger()
T = TypeVar("T")

# A match by meaning could be a neighbour of a target that is still to appear.
_SETTLE_S = 0.6
_CLEARANCE_PX = 56
_CURSOR_PX = 48
_ROW_LINES = 25


@dataclass(frozen=True)
class LocateOptions:
    """How a target is looked for."""

    avoid: Sequence[Box] = ()
    again: bool = False
    """The first attempt failed, so the cache is dropped and another grounding path goes first."""
    control: bool = False
    """Take the label's checkbox or arrow, not the label."""
    high_risk: bool = False


class NotFoundError(Exception):
    def __init__(self, description: str, why: str, seen: Observation) -> None:
        super().__init__(f"'{description}' was not found: {why}")
        self.seen = seen


class Aimer:
    def __init__(
        self,
        observer: Observer,
        localizer: Localizer,
        executor: Executor,
        desktop: Desktop,
        places: ConfiguredTargets,
        model_thread: ModelThread,
    ) -> None:
        self._observer, self._executor = observer, executor
        self._localizer, self.places = localizer, places
        self._model_thread = model_thread
        self._pointing = Pointing(observer, executor, desktop)
        self._vote: asyncio.Future[None] | None = None
        self.names = IconNames()
        self.drag_end: Point | None = None
        """While a drag is being prepared: the point on the screen where it will end."""

    async def find(
        self, description: str, deadline: Deadline, options: LocateOptions, may_park: bool
    ) -> tuple[Observation, Grounding]:
        """Looks until the target is there or the time is up. Raises NotFoundError."""
        asked: Observation | None = None
        is_placed = self.places.names(self.places.spelled_out(description))
        since: Observation | None = None
        grounding: Grounding | None = None
        first = await self._first_look(description, may_be_old=not (is_placed or options.again))
        async for seen, late in self._observer.looks(deadline, first=first):
            since = since if since and same_screen(since, seen) else seen
            if seen.scene is Scene.LOADING:
                asked = grounding = None
            elif asked is None or not _same_marks(asked, seen) or is_placed:
                try:
                    found = await self.locate(description, seen, options, may_go_stale=True)
                except StaleError:
                    asked = grounding = None
                    continue
                # A point that this same search has just cached still counts as found by its path.
                own = grounding is not None and not grounding.cached and grounding.point == found.point
                asked, grounding = seen, replace(found, cached=False) if own else found
            if grounding and grounding.point and grounding.literal:
                return seen, grounding
            if may_park and grounding and await self.park(seen):  # the labels may come only after a splash
                may_park = False
                continue
            steady = settled(since, seen) and seen.frame.time - since.frame.time >= _SETTLE_S
            if grounding and grounding.point and (steady or late):
                return seen, grounding
            if late:
                break
        raise NotFoundError(description, grounding.reason if grounding else "the game is still loading", seen)

    async def _first_look(self, description: str, may_be_old: bool) -> Observation:
        """The reading that verified the last step will do, if it shows the target and its screen stays."""
        seen, now = self._observer.just_read if may_be_old else None, self._observer.frame
        has_changed = seen and now and now.pixels is not seen.frame.pixels
        if seen and now and has_changed and not is_replaced(seen, now) and await self.sees(description, seen):
            return seen
        return await self._observer.glance()

    async def locate(
        self, description: str, seen: Observation, options: LocateOptions, may_go_stale: bool = False
    ) -> Grounding:
        description = self.places.spelled_out(description)
        if self.places.names(description):
            return await self._observer.run(partial(self.places.locate, description, seen, options.avoid))
        locate = partial(
            self._localizer.locate, force_compute=options.high_risk, again=options.again, needs_vote=False
        )
        found = await self._off_the_loop(
            lambda: locate(description, self.names.apply(seen), options.avoid), seen if may_go_stale else None
        )
        self._vote = self._model_thread.meanwhile(self._localizer.hear_vote)  # while the pointer travels
        return found

    async def await_vote(self) -> None:
        if vote := self._vote:
            self._vote = None
            with timed(Part.GROUNDING):
                await vote

    async def second_opinion(self, description: str, proposed: Grounding) -> Grounding:
        """Finds a high-risk target again on a fresh frame. Raises NotFoundError if the answers differ."""
        fresh, words = await self._observer.look(), self.places.spelled_out(description)
        if self.places.names(words):
            return await self.locate(description, fresh, LocateOptions())
        try:
            check = await self._off_the_loop(
                lambda: self._localizer.check(words, proposed, self.names.apply(fresh)), fresh
            )
        except StaleError:
            return await self.second_opinion(description, proposed)
        if check.grounding is None:
            raise NotFoundError(description, f"the independent check disagrees: {check.reason}", fresh)
        return check.grounding

    async def sees(self, description: str, seen: Observation, by_look: bool = False) -> bool:
        if self.places.names(words := self.places.spelled_out(description)):
            return (await self.locate(description, seen, LocateOptions())).point is not None
        return await self._off_the_loop(lambda: self._localizer.sees(words, self.names.apply(seen), by_look))

    def allow_fetching(self, allowed: bool) -> None:
        """Whether the steps from now on may download the model that finds things by their look."""
        if self._localizer.sight:
            self._localizer.sight.may_fetch = allowed

    def forget(self, description: str) -> None:
        self._localizer.forget(self.places.spelled_out(description))

    async def move(self, point: Point, seen: Observation) -> None:
        with timed(Part.POINTER):
            await self._pointing.point_at(point, seen)

    async def scroll(self, notches: int, point: Point, seen: Observation, sideways: bool = False) -> None:
        await self._executor.perform(Scroll(notches, point, sideways), seen)

    async def drag(self, start: Point, end: Point, seen: Observation) -> None:
        await self._executor.perform(Drag(start, end), seen)

    async def park(self, seen: Observation, off_icons: bool = False) -> bool:
        """Moves the pointer off the labels, if it is on them: a game's cursor and its tooltips hide text."""
        spot = _free_spot(
            seen, seen.marks if off_icons else seen.labels, seen.frame.from_screen(self._pointing.place)
        )
        if spot is None:
            return False
        tempo = self._observer.tempo
        try:
            with timed(Part.POINTER):
                await self._pointing.move(spot, seen, tempo.shows_pointer or not tempo.is_prompt)
        except RefusedError as error:
            log.debug("not_parked", reason=str(error))
            return False
        return True

    def under_the_pointer(self, frame: Frame) -> list[Box]:
        """The whole rows under the pointer and a drag's end, since a caption may be far from its control."""
        aimed_at = own.place if (own := self._executor.own_cursor) else self._executor.pointer_target
        points = [frame.from_screen(point) for point in (aimed_at, self.drag_end) if point]
        return [Box(0, y, frame.pixels.shape[1], y).grow(0, frame.window.height // 30) for _, y in points]

    def shows_only_a_cursor(self, seen: Observation) -> bool:
        """Whether the picture is empty but for the game's own cursor, as in many games while they load."""
        if any(len(label.text) > 1 for label in seen.labels):
            return False
        pixels, (x, y) = seen.frame.pixels.copy(), seen.frame.from_screen(self._pointing.place)
        Box(x, y, x, y).grow(_CURSOR_PX * max(1, round(len(pixels) / 1080))).crop(pixels)[:] = 0
        return not pixels.any()

    async def _off_the_loop(self, work: Callable[[], T], about: Observation | None = None) -> T:
        with timed(Part.GROUNDING):
            return await (self._model_thread.about(about, work) if about else self._model_thread.run(work))


def _same_marks(a: Observation, b: Observation) -> bool:
    if a.marks == b.marks:
        return True
    same_labels = [mark.text for mark in a.labels] == [mark.text for mark in b.labels]
    # Boxes round bits of a moving background come and go; asking again for each would only burn time.
    return same_labels and likeness(a.labels, b.labels) == 1 and b.frame.time - a.frame.time < _SETTLE_S


def _free_spot(seen: Observation, marks: Sequence[Mark], pointer: Point) -> Point | None:
    """The nearest place clear of those marks, or None where the pointer is clear already."""
    zones = [mark.box.grow(_CLEARANCE_PX) for mark in marks]
    if not seen.frame.window.contains(pointer) or not any(zone.contains(pointer) for zone in zones):
        return None
    inner = seen.frame.window.part((0.08, 0.08, 0.92, 0.92))  # edges scroll the map in many games
    xs, ys = np.linspace(inner.x0, inner.x1, 24, dtype=int), np.linspace(inner.y0, inner.y1, 16, dtype=int)
    spots = sorted((Point(int(x), int(y)) for x in xs for y in ys), key=pointer.distance)
    free = [s for s in spots if not any(zone.contains(s) for zone in zones) and not seen.marks_at(s)]
    # A slider or a switch that has no mark may lie further along a label's row, and light up.
    rows = [
        m.box.grow(0, m.box.height)._replace(x1=m.box.x1 + _ROW_LINES * m.box.height) for m in seen.labels
    ]
    return next((s for s in free if not any(row.contains(s) for row in rows)), next(iter(free), None))
