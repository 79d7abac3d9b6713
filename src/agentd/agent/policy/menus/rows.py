"""A setting as it stands on the screen: its caption, its value, and the controls that turn it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agentd.grounding.ranking import layout
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.screens import same_place
from agentd.perception.words import same_text, words

STATES = {
    "on": {"on", "yes", "enabled", "an", "ein", "ja", "oui", "sí", "sim", "activé", "activado"},
    "off": {"off", "no", "disabled", "none", "aus", "nein", "non", "não", "désactivé", "desactivado"},
}
_SWITCHING = re.compile(
    r"^(enable|disable|show|hide|use|allow|auto\w*|always|invert|mute|toggle|full ?screen|windowed|v ?sync)\b"
    r"|^(easy|normal|medium|hard|low|high|ultra)$|\b(on|off|enabled|disabled)$"
)
_VALUED = re.compile(r":\s*\S|^<.*>$|\d\s?%|\d{3} ?[x×] ?\d{3}")
_NAME_AND_VALUE = re.compile(
    r"(.*?[^\W\d].*?)(?::|<|\s(?=[\d.,x×:% ]+\W*$|(?:on|off|yes|no|enabled|disabled)\W*$))(.*)", re.IGNORECASE
)
_CHOICES = re.compile(
    r"\b(language|locale|resolution|difficulty|theme|skin|colou?r|quality|size|type|profile|currency|font)s?$"
)
_SETTING_KINDS = frozenset({Kind.CHECKBOX, Kind.SLIDER, Kind.DROPDOWN, Kind.FIELD})
_NEAR_LINES = 3
_REACH_LINES = 45
_LONGEST_VALUED = 7


@dataclass(frozen=True)
class Row:
    caption: Mark
    controls: Sequence[Mark]
    """What follows the caption, from left to right."""

    @classmethod
    def of(cls, caption: Mark, marks: Sequence[Mark]) -> "Row":
        if caption.kind is Kind.CHECKBOX:
            return cls(caption, ())
        reach = caption.box.x1 + _REACH_LINES * caption.box.height
        after = [m for m in marks if caption.box.x1 <= m.box.centre.x <= reach]
        row = sorted((m for m in after if m.box.same_row(caption.box)), key=lambda m: m.box.x0)
        ends = (n for n, m in enumerate(row) if n and (m.text.endswith(":") or shows_a_name_and_value(m)))
        row = row[: next(ends, None)]
        if not caption.is_plain:  # the next button in a row of buttons is no value of this one
            return cls(caption, [m for m in row if not (m.kind is Kind.BUTTON and m.is_outlined)])
        if row and (row[0].is_outlined or not row[0].text[:1].isalpha()):
            return cls(caption, row)  # a control, an arrow or a value such as <auto>
        # Where the control hangs beneath its caption, the rest of the row is another column's.
        control = next((mark for mark in marks if _hangs_from(mark, caption, marks)), None)
        if control is None and (found := layout.control_of(caption, marks, expected=True)):
            control = found if not row or found.kind in (Kind.DROPDOWN, Kind.FIELD) else None
        return cls(caption, [control] if control and control not in row else row)

    @property
    def arrows(self) -> list[Mark]:
        return [mark for mark in self.controls if _is_arrow(mark)]

    @property
    def values(self) -> list[Mark]:
        return [mark for mark in self.controls if not _is_arrow(mark)]

    @property
    def value(self) -> str:
        """What the setting stands at. Empty where the screen does not tell."""
        if own := self.caption.state or split(self.caption.text)[1]:
            return own
        worded = [mark for mark in self.values if mark.text]
        shown = worded if len(worded) == 1 else [mark for mark in worded if mark.state == "on"]
        return shown[0].text if shown else ""

    @property
    def state(self) -> str | None:
        """For a switch: on or off."""
        shown = words(self.value)[-1:]
        return next((state for state, names in STATES.items() if names.intersection(shown)), None)


@dataclass
class Dial:
    """Turns a setting through its values: by the value itself, then by the last arrow, then by the first."""

    most_turns: int
    _shown: list[str] = field(default_factory=list)
    _way: int = 0

    def next_control(self, row: Row, marks: Sequence[Mark]) -> Mark | None:
        """None once every way has brought a value again."""
        caption, arrows = row.caption, row.arrows
        shown = " ".join(mark.text for mark in (caption, *row.values))
        control = layout.control_of(caption, marks, expected=True)
        control = control if control and control in row.values else next(iter(row.values), caption)
        ways = list(dict.fromkeys([control, *arrows[-1:], *arrows[:1]]))
        if shown in self._shown:
            self._way += 1
            self._shown.clear()
        if self._way >= len(ways) or len(self._shown) >= self.most_turns:
            return None
        self._shown.append(shown)
        return ways[self._way]


def split(label: str) -> tuple[str, str]:
    """A label's name and the value that it shows, as in "Music: On" or "Volume 60%"."""
    found = _NAME_AND_VALUE.fullmatch(label)
    return (found[1].strip(), found[2].strip(" <>")) if found else (label, "")


def find_again(caption: Mark, marks: Sequence[Mark]) -> Mark | None:
    """The same caption, whose value may have changed and whose menu may have shifted."""
    name = split(caption.text)[0]
    named = [mark for mark in marks if mark.text and same_text(split(mark.text)[0], name)]
    in_place = [m for m in marks if same_place(m, caption) and words(m.text)[:1] == words(name)[:1]]
    return next(iter([mark for mark in named if mark in in_place] or named or in_place), None)


def caption_of(control: Mark, marks: Sequence[Mark]) -> Mark | None:
    """The nearest plain label before it in its row."""
    before = [m for m in marks if m.text and m.is_plain and m.box.x1 <= control.box.x0]
    return max((m for m in before if m.box.same_row(control.box)), key=lambda m: m.box.x1, default=None)


def is_a_value(mark: Mark, marks: Sequence[Mark]) -> bool:
    """Whether a Yes or a No is the state of a setting, and no answer to a question."""
    caption = caption_of(mark, marks) if words(mark.text) in (["yes"], ["no"]) else None
    return caption is not None and "?" not in caption.text and words(caption.text) not in (["yes"], ["no"])


def shows_a_name_and_value(mark: Mark) -> bool:
    return ":" in mark.text and bool(split(mark.text)[1]) and len(words(mark.text)) <= _LONGEST_VALUED


def shows_a_value(mark: Mark) -> bool:
    is_state = " ".join(words(split(mark.text)[1] or mark.text)) in STATES["on"] | STATES["off"]
    return mark.kind in _SETTING_KINDS or is_state or (shows_a_name_and_value(mark) and not mark.is_plain)


def is_setting(mark: Mark, seen: Observation) -> bool:
    """Whether a click on it may change a setting rather than open a screen."""
    if mark.kind in _SETTING_KINDS or mark.state is not None:
        return True
    if _SWITCHING.search(" ".join(words(mark.text))) or _VALUED.search(mark.text):
        return True
    if not mark.is_plain:
        return any(layout.control_of(caption, seen.marks) == mark for caption in _captions(mark, seen))
    return mark.text.endswith((":", ";")) or layout.control_of(mark, seen.marks) is not None


def opens_choices(label: str) -> bool:
    """Whether the screen behind it is a list in which every entry changes a setting."""
    return bool(_CHOICES.search(" ".join(words(label))))


def _captions(control: Mark, seen: Observation) -> list[Mark]:
    near = control.box.grow(layout.FIELD_WIDTHS * control.box.width, _NEAR_LINES * control.box.height)
    return [mark for mark in seen.labels if mark.is_plain and mark.box.intersect(near).area]


def _hangs_from(mark: Mark, caption: Mark, marks: Sequence[Mark]) -> bool:
    """Straight under the caption's left end, with an arrow after it. It may not be known as a list."""
    box, line = mark.box, caption.box.height
    if (
        not mark.text
        or abs(box.x0 - caption.box.x0) > line
        or not -line / 2 < box.y0 - caption.box.y1 <= line
    ):
        return False
    after = (other for other in marks if other.box.same_row(box) and other.box.centre.x > box.x1)
    following = min(after, key=lambda other: other.box.x0, default=None)
    return following is not None and _is_arrow(following)


def _is_arrow(mark: Mark) -> bool:
    is_glyph = not any(map(str.isalnum, mark.text))
    return is_glyph and (bool(mark.text) or mark.box.width <= 2 * mark.box.height)
