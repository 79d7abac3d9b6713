"""Gives a setting a value, whatever its control, and reads it back. If not, it puts the old one back."""

from dataclasses import dataclass
from functools import partial

from agentd.actuation.guard import Guard, RefusedError
from agentd.actuation.hazards import is_hazard
from agentd.agent.observer import Deadline, Observer
from agentd.agent.step.aiming import Aimer, LocateOptions, NotFoundError
from agentd.agent.step.sending import Sender
from agentd.agent.step.setting.hands import Hands
from agentd.agent.step.setting.sliding import slide
from agentd.config.intents import Intent, Verb
from agentd.grounding.ranking.layout import reading_order
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.rows.layout import caption_of
from agentd.perception.rows.lookup import rows_named
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import (
    as_labelled,
    is_in_another_case,
    is_value,
    number_of,
    split,
    state_of,
)
from agentd.perception.words import same_text
from agentd.run.outcome import Cause, Finding, Verdict

_MOST_TURNS = 120
_LONG_LIST = 5
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


@dataclass(frozen=True)
class ValueSetter:
    _observer: Observer
    _aimer: Aimer
    _guard: Guard
    _sender: Sender

    async def take_up(self, name: str, deadline: Deadline, options: LocateOptions) -> Hands:
        """Finds the setting. Raises NotFoundError."""
        await self._aimer.park(await self._observer.look(), off_icons=True)
        seen = await self._observer.look()
        if len(rows := await self._observer.run(partial(rows_named, name, seen))) != 1:
            seen, found = await self._aimer.find(name, deadline, options, may_park=True)
            rows = await self._observer.run(partial(rows_named, name, seen))
            if len(rows) > 1:
                raise NotFoundError(name, "several settings have that name. Add its heading's words", seen)
            rows = rows or [Row.of(_caption(name, found, seen), seen.marks)]
        if options.high_risk:
            await self._find_twice(name, rows[0].caption, seen)
        hands = Hands(self._observer, self._aimer, self._guard, self._sender, rows[0].caption, seen)
        await hands.read(seen)
        return hands

    async def _find_twice(self, name: str, caption: Mark, seen: Observation) -> None:
        proposed = Grounding(caption.box.centre, caption.box, caption, literal=True)
        alike = reading_order([mark for mark in seen.labels if same_text(mark.text, caption.text)])
        places = zip(_ORDINALS, alike, strict=False) if len(alike) > 1 else ()
        which = next((f"the {ordinal} " for ordinal, mark in places if mark.box == caption.box), "")
        second = await self._aimer.second_opinion(f'{which}"{caption.text}"', proposed)
        if not (second.box and second.box.same_row(caption.box)):
            raise NotFoundError(name, "the independent check found it in another row", seen)


async def give(hands: Hands, name: str, value: str) -> Finding:
    assert hands.row
    row, was = hands.row, hands.value
    wanted = hands.wanted = as_labelled(value, name, row.name)
    if hands.shows(wanted):
        return Finding(Verdict.CONFIRMED, f"it shows '{was}' already")
    if not row.field and (entry := hands.forbids(wanted)):
        raise RefusedError(f'never_click forbids "{entry}"', lasting=True)
    was_picked = not _has_a_command(row) and await _reach(hands, wanted)
    if hands.shows(wanted):
        return Finding(Verdict.CONFIRMED, f"it shows '{hands.value}'", specific=True)
    if was_picked and not hands.value:
        return Finding(Verdict.INCONCLUSIVE, f"'{value}' was given, but the setting cannot be read back")
    if not hands.has_acted:
        return Finding(Verdict.REFUTED, f"nothing was sent: {_obstacle(row, value)}", Cause.PLAN)
    hands.wanted = was
    if was and hands.shows(was) is False and not hands.forbids(hands.value):
        await _reach(hands, was)
    elif was and row.field and hands.row and not hands.value:
        await _type(hands, row.field, was)
    left = f"It was '{was}', and is left at '{hands.value}'" if hands.value else "Its value cannot be read"
    left = f"It is back at '{was}'" if was and hands.shows(was) else left
    return Finding(Verdict.REFUTED, f"it did not come to show '{value}'. {left}", Cause.PLAN)


async def _reach(hands: Hands, wanted: str) -> bool:
    """Whether it has clicked on that very value, or typed it."""
    assert hands.row
    row = hands.row
    if row.track:
        await slide(hands, wanted)
    elif row.choices:
        return await _pick(hands, row.choices, wanted)
    elif row.field and row.field.kind is Kind.FIELD and not row.arrows and not row.has_list:
        await _type(hands, row.field, wanted)
    elif row.switch:
        await _flip(hands, row.switch, wanted)
    elif row.has_control:
        return await _turn(hands, wanted)
    return False


async def _flip(hands: Hands, switch: Box, wanted: str) -> None:
    if state_of(wanted) is None:
        return
    was_known = bool(hands.value)
    await hands.click(switch.centre)
    if not was_known and not hands.shows(wanted):  # it was right, or there is no telling
        await hands.click(switch.centre)


async def _pick(hands: Hands, offered: list[Mark], wanted: str) -> bool:
    if mark := next((mark for mark in offered if is_value(wanted, mark.text)), None):
        await hands.click((mark.control or mark.box).centre, mark)
    return mark is not None


async def _type(hands: Hands, field: Mark, wanted: str, is_focused: bool = False) -> None:
    was = hands.value
    if not is_focused:
        await hands.click(field.box.centre)
    # A spin box takes a number when it loses the keyboard. Return might press the dialog's button.
    typing = Intent(Verb.TYPE, text=wanted), *[_press("tab")] * (number_of(wanted) is not None)
    await hands.keys(*[_press("ctrl+a")] * bool(field.text), *typing)
    has_both = len(hands.value) > len(was) > 0  # it cannot select all
    if not hands.shows(wanted) and (has_both or is_in_another_case(wanted, hands.value)):
        await hands.click(field.box.centre)
        await hands.keys(_press("end"), *[_press("backspace")] * (len(hands.value) + 1), *typing)


async def _turn(hands: Hands, wanted: str) -> bool:
    """By the arrows if there are any, and else by the value itself, which may open a list or take keys."""
    assert hands.row
    row, was, number, now = hands.row, hands.value, number_of(wanted), number_of(hands.value)
    if state_of(wanted) == "off" and now is not None:
        number = 0
    if row.arrows and row.field and number is not None:  # its arrows would leave a caret on the digits
        await _type(hands, row.field, f"{number:g}")
        if not hands.value:
            return True
    for way in _ways(row, number, number_of(hands.value)):
        shown: list[str] = []
        while hands.row and not hands.shows(wanted) and hands.value not in shown and len(shown) < _MOST_TURNS:
            shown.append(before := hands.value)
            if not await hands.turn(way.shift(0, hands.row.caption.box.y0 - row.caption.box.y0).centre, was):
                break
            if hands.entries:
                return await _pick_from_list(hands, wanted, before)
            if row.arrows and _has_gone_astray(number, number_of(before), number_of(hands.value)):
                break
        if row.field and not row.arrows and shown == [hands.value]:  # the click has done nothing to see
            await _type(hands, row.field, wanted if number is None else f"{number:g}", is_focused=True)
    return False


def _ways(row: Row, number: float | None, now: float | None) -> list[Box]:
    if row.arrows:
        more, less = row.arrows
        return [less, more] if number is not None and now is not None and number < now else [more, less]
    return [next((mark.box for mark in row.values), row.caption.box)]


def _has_gone_astray(wanted: float | None, before: float | None, now: float | None) -> bool:
    if wanted is None or before is None or now is None:
        return False
    return abs(now - wanted) > abs(before - wanted)


async def _pick_from_list(hands: Hands, wanted: str, was: str) -> bool:
    entries = hands.entries
    if await _pick(hands, entries, wanted):
        return True
    if len(entries) >= _LONG_LIST and await _pick(hands, await hands.scroll_to(wanted), wanted):
        return True
    if not await _pick(hands, [m for m in hands.seen.labels if m.box.same_column(entries[0].box)], was):
        await hands.keys(_press("escape"))
    return False


def _has_a_command(row: Row) -> bool:
    """Delete beside Profile is no value that a click would turn."""
    return not (row.is_operable or row.choices) and any(is_hazard(mark.text) for mark in row.values)


def _obstacle(row: Row, value: str) -> str:
    if _has_a_command(row):
        return f"'{row.values[0].text}' beside '{row.name}' may be a command. To have it clicked, say so"
    if row.track:
        return f"'{row.name}' is a slider. Give a share of its track, from 0% to 100%"
    if row.choices:
        return f"'{row.name}' offers {', '.join(repr(mark.text) for mark in row.choices)}, and not '{value}'"
    if row.switch:
        return f"'{row.name}' is a switch. Set it to on or off"
    return f"no control or value shows beside '{row.name}'. Click it instead"


def _caption(name: str, found: Grounding, seen: Observation) -> Mark:
    """The Localizer may give a setting's control for its name, or another setting that is near in meaning."""
    mark = found.mark if found.literal else None
    if mark and (not mark.text or (mark.kind in (Kind.DROPDOWN, Kind.FIELD) and not split(mark.text)[1])):
        mark = caption_of(mark, seen.marks)
    if mark is None:
        raise NotFoundError(name, "no setting has just that label. Use the game's own words", seen)
    return mark


def _press(keys: str) -> Intent:
    return Intent(Verb.PRESS, text=keys)
