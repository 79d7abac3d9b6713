"""Scrolls a list to bring an entry into view."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from statistics import median

import structlog

from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.revealing.strips import Strip, find_strips
from agentd.agent.verification.steadiness import is_redrawn
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Mark, Observation
from agentd.perception.screens import is_among
from agentd.perception.words import same_text

log = structlog.get_logger()

_FEWEST_ROWS = 3
_MAX_LISTS = 2
_MAX_TURNS = 60
_MAX_NOTCHES = 10
_ALIGNED_PX = 5
_ROW_GAP = 4.0
"""In heights of a row's mark."""
_PAGE_SHARE = 0.6
_MAX_DRAGS = 30
_GLIDE_S, _LONGEST_GLIDE_S = 0.2, 2.0
_ROW_PX = 20
_VALUE_SHARE = 0.0003


async def scroll_to(description: str, observer: Observer, aimer: Aimer) -> bool:
    """Scrolls the longest lists, and returns whether the target came into view."""
    search = _Search(description, observer, aimer)
    for area, point in find_lists(await observer.look())[:_MAX_LISTS]:
        if await search.by_wheel(area, point):
            return True
    strips = await observer.run(partial(find_strips, await observer.look()))
    for strip in [strip for strip in strips if strip.is_cut_off][:_MAX_LISTS]:
        # Most lists that run sideways answer the ordinary wheel.
        for tilt in (False, True) if strip.sideways else ():
            if not search.has_moved(strip) and await search.by_wheel(strip.area, strip.grips[0], True, tilt):
                return True
        if not search.has_moved(strip) and await search.by_dragging(strip):
            return True
    return False


def find_lists(seen: Observation) -> list[tuple[Box, Point]]:
    """Each column of labels, with a point on it for the wheel. The longest comes first."""
    columns: list[list[Mark]] = []
    for mark in sorted(seen.labels, key=lambda mark: mark.box.y0):
        column = next((column for column in columns if _is_next_row(column[-1].box, mark.box)), None)
        if column is None:
            columns.append([mark])
        else:
            column.append(mark)
    lists = []
    for rows in sorted((column for column in columns if len(column) >= _FEWEST_ROWS), key=len, reverse=True):
        area = Box(min(m.box.x0 for m in rows), rows[0].box.y0, max(m.box.x1 for m in rows), rows[-1].box.y1)
        lists.append((area, rows[len(rows) // 2].box.centre))
    return lists


@dataclass
class _Search:
    """Each way goes to the list's end and then to its start, and says whether the target came into view."""

    description: str
    observer: Observer
    aimer: Aimer
    _moved: list[Box] = field(default_factory=list)

    def has_moved(self, strip: Strip) -> bool:
        """Whether a wheel has gone through it already."""
        return any(area.shared(strip.area) for area in self._moved)

    async def by_wheel(self, area: Box, point: Point, sideways: bool = False, tilt: bool = False) -> bool:
        """`sideways` is the way that the list runs, and `tilt` the way that the wheel is turned."""
        turn = partial(self._turn_wheel, area, point, sideways, tilt)
        return await turn(1) or await turn(-1)

    async def by_dragging(self, strip: Strip) -> bool:
        return await self._drag(strip, 1) or await self._drag(strip, -1)

    async def _turn_wheel(self, area: Box, point: Point, sideways: bool, tilt: bool, direction: int) -> bool:
        observer, aimer = self.observer, self.aimer
        await aimer.move(point, await observer.look())
        before, notches = await observer.look(), 1
        for turn in range(_MAX_TURNS):
            await aimer.scroll(direction * notches, point, before, tilt)
            await asyncio.sleep(_GLIDE_S)
            after = await observer.look()
            old, new = _rows(before, area), _rows(after, area)
            kept = sum(is_among(mark, new) for mark in old)
            moves = [
                abs(_place(a, sideways) - _place(b, sideways))
                for a in old
                for b in new
                if same_text(a.text, b.text)
            ]
            shift = median(moves) if moves else 0
            if kept > len(old) / 2 and not (
                sideways and shift > _ALIGNED_PX
            ):  # the end, or nothing that scrolls
                row = Box(0, point.y - _ROW_PX, after.frame.pixels.shape[1], point.y + _ROW_PX)
                if turn == 0 and (
                    kept < len(old) or is_redrawn(row, before.frame, after.frame, _VALUE_SHARE)
                ):
                    await aimer.scroll(
                        -direction, point, after, tilt
                    )  # the wheel has changed a value instead
                return False
            log.info("scrolled", notches=direction * notches, box=area)
            self._moved.append(area)
            if await aimer.sees(self.description, after):
                return True
            if shift:
                page = _PAGE_SHARE * (area.width if sideways else area.height)
                notches = max(1, min(_MAX_NOTCHES, int(page * notches / shift)))
            before = after
        return False

    async def _drag(self, first: Strip, direction: int) -> bool:
        """From gap to gap, so that a list which does not move gets no click either."""
        observer, aimer = self.observer, self.aimer
        before = await observer.look()
        for _ in range(_MAX_DRAGS):
            strips = await observer.run(partial(find_strips, before))
            strip = next(
                (s for s in strips if s.sideways == first.sideways and s.area.shared(first.area)), None
            )
            if strip is None:
                return False
            end, *_, start = strip.grips[::direction]
            await aimer.move(start, before)
            if not _stand(before, hovered := await observer.look(), strip.area):
                before = hovered  # it is still gliding
                continue
            await aimer.drag(start, end, hovered)
            await asyncio.sleep(_GLIDE_S)
            after = await self._at_rest(strip.area)
            if _stand(hovered, after, strip.area):
                return False
            log.info("dragged a list", box=strip.area)
            if await aimer.sees(self.description, after):
                return True
            before = after
        return False

    async def _at_rest(self, area: Box) -> Observation:
        earlier = await self.observer.look()
        deadline = self.observer.deadline(_LONGEST_GLIDE_S)
        while not (_stand(earlier, seen := await self.observer.look(), area) or deadline.passed(None)):
            earlier = seen
        return seen


def _place(mark: Mark, sideways: bool) -> int:
    return mark.box.x0 if sideways else mark.box.y0


def _stand(before: Observation, after: Observation, area: Box) -> bool:
    """Whether most entries are in the very same place."""
    old, new = _rows(before, area), _rows(after, area)
    kept = sum(
        any(same_text(a.text, b.text) and a.box.centre.distance(b.box.centre) <= _ALIGNED_PX for b in new)
        for a in old
    )
    return kept >= len(old) / 2


def _rows(seen: Observation, area: Box) -> list[Mark]:
    return [mark for mark in seen.labels if mark.box.intersect(area).area]


def _is_next_row(above: Box, below: Box) -> bool:
    aligned = abs(above.x0 - below.x0) <= _ALIGNED_PX or abs(above.centre.x - below.centre.x) <= _ALIGNED_PX
    return aligned and above.centre.y < below.y0 <= above.y1 + _ROW_GAP * max(above.height, below.height)
