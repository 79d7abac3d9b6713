"""Scrolls a list to bring an entry into view."""

import asyncio
from statistics import median

import structlog

from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer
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
_GLIDE_S = 0.2
_ROW_PX = 20
_VALUE_SHARE = 0.0003


async def scroll_to(description: str, observer: Observer, aimer: Aimer) -> bool:
    """Scrolls the longest lists, and returns whether the target came into view."""
    for area, point in find_lists(await observer.look())[:_MAX_LISTS]:
        for direction in (1, -1):
            if await _scroll_through(description, area, point, direction, observer, aimer):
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


async def _scroll_through(
    description: str, area: Box, point: Point, direction: int, observer: Observer, aimer: Aimer
) -> bool:
    await aimer.move(point, await observer.look())
    before, notches = await observer.look(), 1
    for turn in range(_MAX_TURNS):
        await aimer.scroll(direction * notches, point, before)
        await asyncio.sleep(_GLIDE_S)
        after = await observer.look()
        old, new = _rows(before, area), _rows(after, area)
        kept = sum(is_among(mark, new) for mark in old)
        if kept > len(old) / 2:  # the end of the list, or nothing that scrolls
            row = Box(0, point.y - _ROW_PX, after.frame.pixels.shape[1], point.y + _ROW_PX)
            if turn == 0 and (kept < len(old) or is_redrawn(row, before.frame, after.frame, _VALUE_SHARE)):
                await aimer.scroll(-direction, point, after)  # the wheel has changed a value instead
            return False
        log.info("scrolled", notches=direction * notches, box=area)
        if await aimer.sees(description, after):
            return True
        shifts = [abs(a.box.y0 - b.box.y0) for a in old for b in new if same_text(a.text, b.text)]
        if shifts and (shift := median(shifts) / notches):
            notches = max(1, min(_MAX_NOTCHES, int(_PAGE_SHARE * area.height / shift)))
        before = after
    return False


def _rows(seen: Observation, area: Box) -> list[Mark]:
    return [mark for mark in seen.labels if mark.box.intersect(area).area]


def _is_next_row(above: Box, below: Box) -> bool:
    aligned = abs(above.x0 - below.x0) <= _ALIGNED_PX or abs(above.centre.x - below.centre.x) <= _ALIGNED_PX
    return aligned and above.centre.y < below.y0 <= above.y1 + _ROW_GAP * max(above.height, below.height)
