"""Sends input to the parts of one setting's row, and reads the row again after each."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

import structlog

from agentd.actuation.confirming import is_way_out
from agentd.actuation.guard import Guard
from agentd.actuation.hazards import is_hazard
from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.precautions import AimAgainError
from agentd.agent.step.revealing.lists import scroll_to
from agentd.agent.step.sending import Sender
from agentd.config.intents import Intent, Verb
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Mark, Observation
from agentd.perception.rows.layout import find_again, in_front
from agentd.perception.rows.lookup import row_in_place_of
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import is_in_another_case, is_value, state_of
from agentd.perception.screens import is_among, likeness

log = structlog.get_logger()

_EFFECT_S = 1.5
_MOST_AIMS = 3
_HALF_THE_SCREEN = 0.5
_SAME_BOX = 0.8
_FEWEST_ENTRIES = 2
_ENTRY_WORDS = 5
_MODES = re.compile(r"\b(multi ?player|online|network|internet|lan|premium)\b", re.IGNORECASE)
"""Hazards that are values, and no commands."""


@dataclass
class Hands:
    _observer: Observer
    _aimer: Aimer
    _guard: Guard
    _sender: Sender
    _caption: Mark
    seen: Observation
    row: Row | None = None
    """None while the caption does not show."""
    entries: list[Mark] = field(default_factory=list)
    """Those of a list that the last click has opened."""
    has_acted: bool = False
    wanted: str = ""
    """The value that it is working towards."""
    has_typed: bool = False

    @property
    def value(self) -> str:
        return self.row.value if self.row else ""

    def shows(self, wanted: str) -> bool | None:
        if self.has_typed and is_in_another_case(wanted, self.value):
            return False
        return self.row.shows(wanted) if self.row and not self.entries else None

    def forbids(self, value: str) -> str | None:
        return self._guard.entry_for(value)

    async def read(self, seen: Observation) -> None:
        self.seen, self.row = seen, await self._observer.run(partial(self._row_on, seen))
        self._caption = self.row.caption if self.row else self._caption

    async def click(self, point: Point, on: Mark | None = None) -> None:
        """`on` is the label that the point keeps its place beside, if that is not the caption."""
        before = self.seen
        point, hovered = await self._approach(point, on or self._caption)
        await self._send(Intent(Verb.CLICK), [point], hovered)
        await self._watch(before, None if on else point)

    async def turn(self, point: Point, was: str) -> bool:
        """A click for the next value. `was` is the value before the first of them.

        To stop at a forbidden value would be to choose it. But a command or a question that has taken the
        value's place, such as "Delete?", would be carried out by the click, so then nothing is sent.
        """
        value = self.value
        is_met = value != was and self.forbids(value)
        if is_met and (is_hazard(_MODES.sub("", value)) or "?" in value):
            return False
        place = Box(*point, *point).grow(self._caption.box.height)
        with self._guard.turning_on_from(value if is_met else "", place):
            await self.click(point)
        return True

    async def drag(self, start: Point, end: Point) -> None:
        before = self.seen
        start, hovered = await self._approach(start, self._caption)
        await self._send(Intent(Verb.DRAG), [start, Point(end.x, start.y)], hovered)
        await self._watch(before)

    async def keys(self, *intents: Intent) -> None:
        self.has_typed |= any(intent.verb is Verb.TYPE for intent in intents)
        for intent in intents:
            await self._send(intent, [], self.seen)
        await self._watch(self.seen)

    async def scroll_to(self, entry: str) -> list[Mark]:
        """The labels that scrolling the open list has brought up."""
        before = self.seen
        if not await scroll_to(entry, self._observer, self._aimer):
            return []
        await self.read(await self._observer.look())
        return [mark for mark in self.seen.labels if not is_among(mark, before.labels)]

    async def _approach(self, point: Point, anchor: Mark) -> tuple[Point, Observation]:
        """Some menus shift under the pointer."""
        seen = self.seen
        for _ in range(_MOST_AIMS):
            self._guard.check_aim(seen, point)
            await self._aimer.move(point, seen)
            hovered = await self._observer.look()
            await self._observer.check_interrupts(hovered)
            now = find_again(anchor, hovered.marks)
            if now and not now.box.same_row(anchor.box):
                point, anchor, seen = Point(point.x, point.y + now.box.y0 - anchor.box.y0), now, hovered
            elif now or likeness(seen.labels, hovered.labels) >= _HALF_THE_SCREEN:
                return point, hovered
            else:
                break
        raise AimAgainError("the setting keeps moving")

    async def _send(self, intent: Intent, points: list[Point], seen: Observation) -> None:
        log.info("acted", action=str(await self._sender.send(intent, points, seen)))
        self.has_acted = True

    async def _watch(self, before: Observation, opens_at: Point | None = None) -> None:
        """Until two readings agree on something new."""
        old, last = (self.value, bool(self.entries)), None
        await self._aimer.park(before, off_icons=True)
        async for seen, late in self._observer.looks(self._observer.deadline(_EFFECT_S)):
            await self.read(seen)
            self.entries = _entries(before, seen, opens_at, self.row is None) if opens_at else []
            has_turned = self.value not in ("", old[0]) and seen.frame.popups == before.frame.popups
            if has_turned and not any(is_value(old[0], m.text) for m in self.entries):
                self.entries = []  # the value has turned, and other words have only come into view
            if _asks(before, seen):  # its Yes is no value, and the row behind it must be left alone
                self.row, self.entries = None, []
            now = self.value, bool(self.entries)
            if late or (now == last != old and any(now)):
                return
            last = now

    def _row_on(self, seen: Observation) -> Row | None:
        for marks in (in_front(seen), seen.marks):
            if caption := find_again(self._caption, marks):
                row = Row.of(caption, marks, seen.frame.pixels)
                if self.row and not row.controls:  # its arrows may be missed on one reading
                    boxes = [mark.box for mark in self.row.values if mark.is_outlined]
                    there = [m for m in marks if m.text and any(m.box.iou(box) > _SAME_BOX for box in boxes)]
                    row = replace(row, controls=there)
                _ = row.has_control  # the pixels are looked at here, off the event loop
                return row
        return row_in_place_of(self._caption, self.wanted, seen)


def _asks(before: Observation, now: Observation) -> bool:
    """Whether a question has come up. In a list, Yes and No would stand one above the other."""
    fresh = [mark for mark in now.labels if not is_among(mark, before.labels)]
    pairs = [(yes, no) for yes in fresh if state_of(yes.text) == "on" for no in fresh if is_way_out(no.text)]
    return any(
        (yes.box.same_row(no.box) and state_of(no.text) == "off") or any("?" in mark.text for mark in fresh)
        for yes, no in pairs
    )


def _entries(before: Observation, now: Observation, point: Point, is_a_page: bool) -> list[Mark]:
    """A list opens in its value's column, whereas a line of help may change anywhere."""
    if len(now.frame.popups) > len(before.frame.popups):
        return [mark for mark in now.labels if now.frame.popups[-1].contains(mark.box.centre)]
    fresh = [m for m in now.labels if not is_among(m, before.labels) and len(m.text.split()) <= _ENTRY_WORDS]
    column = next((mark.box for mark in before.marks_at(point)), None)
    entries = [m for m in fresh if is_a_page or (column and m.box.same_column(column.grow(m.box.height)))]
    return entries if len(entries) >= _FEWEST_ENTRIES else []
