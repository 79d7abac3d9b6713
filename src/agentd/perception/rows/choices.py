"""A menu of choices: entries in a column, one of them ticked, with or without a heading."""

from itertools import pairwise

from agentd.perception.observation import Mark, Observation
from agentd.perception.rows import wording
from agentd.perception.rows.layout import in_front
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import DIRECTIONS, is_value, names, state_of
from agentd.perception.words import words

_SAME_MENU = 4
"""In lines."""
_SET_APART = 1.15
"""In steps from one entry to the next. A heading stands closer to its entries."""


def ticked_entry(subject: str, value: str, seen: Observation) -> Mark | None:
    """The value under the subject's heading, or both in one entry, as Three colours."""
    if not value or state_of(value) or value in DIRECTIONS:
        return None
    entries = [mark for mark in in_front(seen) if mark.text and _is_meant(mark, subject, value, seen)]
    return entries[0] if len(entries) == 1 and _state(entries[0], seen) == "on" else None


def awaits_a_new_game(entry: Mark, seen: Observation) -> bool:
    """Choices that end in New Game are a form. The game under way keeps its own, and may write them back."""
    column = [entry, *(mark for mark in _column(entry, seen) if mark.box.y0 >= entry.box.y1)]
    for last, mark in pairwise(column):
        if _state(mark, seen) is None:
            is_near = mark.box.gap_y(last.box) <= _SAME_MENU * last.box.height
            return is_near and words(mark.text) == ["new", "game"]
    return False


def _is_meant(entry: Mark, subject: str, value: str, seen: Observation) -> bool:
    if not is_value(value, entry.text):
        return names(f"{value} {subject}", entry.text)
    heading = _heading(entry, seen)
    if heading and any(names(name, heading.text) for name in (subject, *wording.other_names(subject))):
        return True
    if not wording.goes_without_saying(subject, value):
        return False
    if heading and wording.scale_of(value) in words(heading.text):
        return False
    row = (mark for mark in in_front(seen) if mark.box.same_row(entry.box) and mark.box.x1 <= entry.box.x0)
    if any(len(mark.text) > 1 for mark in row):  # its caption stands at the left
        return False
    return heading is None or wording.is_any_screen(heading.text) or _is_set_apart(heading, entry, seen)


def _heading(entry: Mark, seen: Observation) -> Mark | None:
    above = reversed([mark for mark in _column(entry, seen) if mark.box.y1 <= entry.box.y0])
    return next((mark for mark in above if _state(mark, seen) is None), None)


def _is_set_apart(heading: Mark, entry: Mark, seen: Observation) -> bool:
    below = [mark.box.centre.y for mark in _column(entry, seen) if mark.box.y0 >= heading.box.y1]
    is_a_caption = heading.text.endswith(":") or heading.box.x0 < entry.box.x0 - entry.box.height / 2
    step = below[1] - below[0] if len(below) > 1 else 0
    return step > 0 and not is_a_caption and below[0] - heading.box.centre.y > _SET_APART * step


def _column(entry: Mark, seen: Observation) -> list[Mark]:
    """From the top. A radio button may be read as an O."""
    span = entry.box.union(entry.control or entry.box)
    labels = (mark for mark in in_front(seen) if len(mark.text) > 1 and mark.box.same_column(span))
    return sorted(labels, key=lambda mark: mark.box.y0)


def _state(mark: Mark, seen: Observation) -> str | None:
    row = Row.of(mark, in_front(seen), seen.frame.pixels)
    return row.state if row.switch else None
