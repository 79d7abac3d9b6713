"""Tells settings from the labels that lead to screens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agentd.agent.policy.menus.icons import is_worded
from agentd.agent.policy.menus.relevance import leads_to_settings
from agentd.grounding.ranking import layout
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.rows.layout import caption_of, in_front, is_glyph, shows_a_name_and_value
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import STATES, split
from agentd.perception.words import words

_SWITCHING = re.compile(
    r"^(enable|disable|show|hide|use|allow|auto\w*|always|invert|mute|toggle|full ?screen|windowed|v ?sync)\b"
    r"|^(easy|normal|medium|hard|low|high|ultra)$|\b(on|off|enabled|disabled)$"
)
_VALUED = re.compile(r":\s*\S|^<.*>$|\d\s?%|\d{3} ?[x×] ?\d{3}")
_CHOICES = re.compile(
    r"\b(language|locale|resolution|difficulty|theme|skin|colou?r|quality|size|type|profile|currency|font)s?$"
)
_SETTING_KINDS = frozenset({Kind.CHECKBOX, Kind.SLIDER, Kind.DROPDOWN, Kind.FIELD})
_HOTKEY = re.compile(r"\w\s?\+|^F\d+$")
_NEAR_LINES = 3


@dataclass
class Dial:
    """Turns a setting through its values: by the value itself, then by the last arrow, then by the first."""

    most_turns: int
    _shown: list[str] = field(default_factory=list)
    _way: int = 0

    def next_control(self, row: Row) -> Mark | None:
        """None once every way has brought a value again."""
        caption, arrows = row.caption, [*filter(is_glyph, row.controls)]
        shown = " ".join(mark.text for mark in (caption, *row.values))
        ways = list(dict.fromkeys([next(iter(row.values), caption), *arrows[-1:], *arrows[:1]]))
        if shown in self._shown:
            self._way += 1
            self._shown.clear()
        if self._way >= len(ways) or len(self._shown) >= self.most_turns:
            return None
        self._shown.append(shown)
        return ways[self._way]


def is_a_value(mark: Mark, marks: Sequence[Mark]) -> bool:
    """Whether a Yes or a No is the state of a setting, and no answer to a question."""
    caption = caption_of(mark, marks) if words(mark.text) in (["yes"], ["no"]) else None
    return caption is not None and "?" not in caption.text and words(caption.text) not in (["yes"], ["no"])


def shows_a_value(mark: Mark) -> bool:
    is_state = " ".join(words(split(mark.text)[1] or mark.text)) in STATES["on"] | STATES["off"]
    return mark.kind in _SETTING_KINDS or is_state or (shows_a_name_and_value(mark) and not mark.is_plain)


def is_setting(mark: Mark, seen: Observation) -> bool:
    """Whether a click on it may change a setting rather than open a screen."""
    if is_worded(mark):
        return False
    if mark.kind in _SETTING_KINDS or mark.state is not None:
        return True
    if _SWITCHING.search(" ".join(words(mark.text))) or _VALUED.search(mark.text):
        return True
    if not mark.is_plain:
        return any(layout.control_of(caption, seen.marks) == mark for caption in _captions(mark, seen))
    return mark.text.endswith((":", ";")) or layout.control_of(mark, seen.marks) is not None


def has_a_switch(mark: Mark, seen: Observation) -> bool:
    """Its row shows On or Off, as a box or in words."""
    return not is_worded(mark) and Row.of(mark, in_front(seen), seen.frame.pixels).state is not None


def in_a_table(marks: Sequence[Mark]) -> list[Mark]:
    """The captions and values of settings that are plain words in two columns, and what lies between."""
    rows = [Row.of(mark, marks) for mark in marks if mark.text and mark.is_plain and not is_worded(mark)]
    pairs = [(row.caption, row.controls[-1]) for row in rows if row.controls]
    pairs = [
        (a, b) for a, b in pairs if b.kind is Kind.TEXT and not is_glyph(b) and not _HOTKEY.search(b.text)
    ]

    def are_aligned(first: tuple[Mark, Mark], second: tuple[Mark, Mark]) -> bool:
        is_flush = abs(first[0].box.x0 - second[0].box.x0) <= first[0].box.height / 2
        return first != second and is_flush and first[1].box.same_column(second[1].box)

    listed = [pair for pair in pairs if any(are_aligned(pair, other) for other in pairs)]
    spans = [caption.box.union(value.box) for caption, value in listed if not leads_to_settings(value.text)]
    return [mark for mark in marks if any(span.contains(mark.box.centre) for span in spans)]


def opens_choices(label: str) -> bool:
    """Whether the screen behind it is a list in which every entry changes a setting."""
    return bool(_CHOICES.search(" ".join(words(label))))


def _captions(control: Mark, seen: Observation) -> list[Mark]:
    near = control.box.grow(layout.FIELD_WIDTHS * control.box.width, _NEAR_LINES * control.box.height)
    return [mark for mark in seen.labels if mark.is_plain and mark.box.intersect(near).area]
