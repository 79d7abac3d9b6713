"""Names icons by hovering them, and reading the tooltip wherever it appears."""

import asyncio
import time
from collections.abc import Sequence

import structlog
from rapidfuzz import fuzz

from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.screens import is_among
from agentd.perception.words import same_text

log = structlog.get_logger()

_USUAL_DELAY_S = 0.3
_LONGEST_DELAY_S = 1.2
_MAX_HOVERS = 48
_MAX_SILENT = 4
"""This many icons in a row without a tooltip are scenery, or a game that has none."""
_SMALLEST_PX = 8
_LARGEST_PX = 160
_FEWEST_LETTERS = 3
_TICKING = 60
"""A new label this similar (in percent) to the one in its place is a date or a counter, and no tooltip."""


async def name_icons(description: str, observer: Observer, aimer: Aimer) -> bool:
    """Hovers over icons until a tooltip names the target. Returns whether any icon got a name."""
    base = earlier = await observer.look()
    unknown = [mark for mark in likely_controls(base) if aimer.names.name_of(mark, base) is None]
    named = silent = 0
    for icon in unknown[:_MAX_HOVERS]:
        name, earlier = await _read_tooltip(icon, base, earlier, observer, aimer)
        aimer.names.remember(icon, base, name)
        named, silent = (named + 1, 0) if name else (named, silent + 1)
        if name:
            log.info("tooltip", mark=icon.id, box=icon.box, text=name)
        if silent >= _MAX_SILENT or (name and await aimer.sees(description, base)):
            break
    if unknown:
        await aimer.park(earlier, off_icons=True)
    return named > 0


def likely_controls(seen: Observation) -> list[Mark]:
    """The icons to hover over. Those in a row or column of similar ones come first, as scenery rarely is."""
    icons = [
        mark
        for mark in seen.marks
        if mark.kind is Kind.ICON
        and min(mark.box.width, mark.box.height) >= _SMALLEST_PX
        and max(mark.box.width, mark.box.height) <= _LARGEST_PX
    ]

    def order(icon: Mark) -> tuple[int, int, int]:
        company = [other.box for other in icons if _in_line(icon.box, other.box)]
        return -min(len(company), 4), min(box.y0 for box in company) // icon.box.height, icon.box.x0

    return sorted(icons, key=order)


def tooltip_text(pointer: Point, known: Sequence[Mark], now: Observation) -> str:
    """The block of new text that is nearest to the pointer."""
    fresh = [
        mark
        for mark in now.labels
        if sum(map(str.isalpha, mark.text)) >= _FEWEST_LETTERS
        and not any(same_text(mark.text, old.text) for old in known)
        and not any(_is_ticking(mark, old) for old in known)
    ]
    if not fresh:
        return ""
    block = [min(fresh, key=lambda mark: mark.box.centre.distance(pointer))]
    for member in block:  # it grows on the way
        reach = member.box.grow(2 * member.box.height, member.box.height)
        block += [mark for mark in fresh if mark.box.intersect(reach).area and not is_among(mark, block)]
    top, line = min(mark.box.centre.y for mark in block), max(1, min(mark.box.height for mark in block))
    return " ".join(
        m.text for m in sorted(block, key=lambda m: (round((m.box.centre.y - top) / line), m.box.x0))
    )


async def _read_tooltip(
    icon: Mark, base: Observation, earlier: Observation, observer: Observer, aimer: Aimer
) -> tuple[str, Observation]:
    """`earlier` may still show the last icon's tooltip."""
    await aimer.move(icon.box.centre, earlier)
    arrived = time.perf_counter()
    await asyncio.sleep(_USUAL_DELAY_S)
    lingering = tooltip_text(icon.box.centre, base.labels, earlier)
    while True:
        now = await observer.look()
        name = tooltip_text(icon.box.centre, base.labels, now)
        if name and name != lingering:
            return name, now
        if now.frame.time - arrived >= _LONGEST_DELAY_S:
            return "", now


def _in_line(a: Box, b: Box) -> bool:
    slack = max(2, a.height // 6)
    alike = abs(a.height - b.height) <= slack and abs(a.width - b.width) <= max(slack, a.width // 2)
    return alike and (abs(a.y0 - b.y0) <= slack or abs(a.x0 - b.x0) <= slack)


def _is_ticking(mark: Mark, old: Mark) -> bool:
    has_digits = any(map(str.isdigit, old.text))
    return mark.box.iou(old.box) > 0.5 and (has_digits or fuzz.ratio(mark.text, old.text) >= _TICKING)
