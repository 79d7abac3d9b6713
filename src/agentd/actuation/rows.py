"""The caption that a control answers to, however far along its row the control stands.

A settings row and a bar of menu entries can look alike. In doubt, it counts as a settings row.
"""

import re
from collections.abc import Sequence

from agentd.actuation.confirming import is_way_out
from agentd.actuation.labels import popup_at
from agentd.perception.geometry import WORD_GAP, Box, Point
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.words import words

# All in heights of the text.
_NEAR = 3.0  # a checkbox stands just before its label
_FAR = 5.0  # the entries of a menu bar stand closer than this
_TALLEST_CONTROL = 4.5
_ABOVE = 1.5
_SPOT_PX = 4
_REMARK_WORDS = 4
# These only settle what the layout leaves open: plain text close to a caption, or a caption with an outline.
_SWITCHED = re.compile(
    "on|off|(en|dis)abled|an|aus|ein|(dés|des)?activ(é|ado)|(des)?ligado|вкл|выкл|[开关]|オン|オフ"
)
_CHOSEN = re.compile(
    "yes|no|ja|nein|oui|non|sí|да|нет|nie|não|いいえ|true|false|none|never|always|auto|default"
    "|low|medium|high|easy|normal|hard"
)
_NUMBER = re.compile(r"\W*(\d[\d\s.,:x×/]*\w{0,3})\W*")
_SWITCHES = (Kind.CHECKBOX, Kind.SLIDER, Kind.TRACK)
_ARROWS = ("left", "right", "up", "down")
_OPENING, _CLOSING = frozenset("<‹«◀◄"), frozenset(">›»▶►▼")


def caption_at(seen: Observation, point: Point) -> str:
    """The caption whose control lies at the point. Empty if there is none."""
    target = _control_at(seen, point)
    if target.kind is Kind.CLOSE or (is_way_out(target.text) and _is_wording(target)):
        return ""
    popups = seen.frame.popups
    marks = [mark for mark in seen.marks if popup_at(popups, mark.box.centre) == popup_at(popups, point)]
    caption = _Row(target, marks).caption() or (_above(target, marks) if _is_value(target) else [])
    return " ".join(mark.text for mark in caption)


def _control_at(seen: Observation, point: Point) -> Mark:
    """A point on no mark, or only on a panel, may be on a switch that was not detected."""
    for mark in seen.marks_at(point):
        if mark.text or sum(label.box.share_inside(mark.box) > 0.7 for label in seen.labels) < 2:
            return mark
    return Mark(0, Box(*point, *point).grow(_SPOT_PX), "", Kind.ICON)


class _Row:
    def __init__(self, target: Mark, marks: Sequence[Mark]) -> None:
        self._target, self._marks = target, marks
        row = [mark for mark in marks if mark != target and _in_line(mark, target)]
        self._items = sorted([*row, target], key=lambda mark: mark.box.x0)

    def caption(self) -> list[Mark]:
        """Reads from the left. Each caption owns what follows it, up to the next caption."""
        caption: list[Mark] = []
        place = self._items.index(self._target)
        for index, item in enumerate(self._items[: place + 1]):
            if not _is_wording(item):
                continue
            if caption and self._goes_on(caption, index):
                caption.append(item)
            elif not (caption and self._is_choice(caption, index)):
                caption = [item] if self._is_plain(item) else []
        return self._owner([mark for mark in caption if mark != self._target], place)

    def _owner(self, caption: list[Mark], place: int) -> list[Mark]:
        target = self._target
        tied = next((mark for mark in self._marks if mark.control == target.box), None)
        if tied and tied not in self._items:  # a slider under its caption
            return [tied]
        if label := self._label_of(target):
            return [*caption, label] if self._heads_boxes(caption, target) or _is_value(label) else [label]
        is_switch = _SWITCHED.fullmatch(_key(target)) or (target.is_bare and target.kind in _SWITCHES)
        if caption or tied or not is_switch:
            return caption
        # A switch is never a button by itself, so its caption may have an outline, or follow it.
        around = (*reversed(self._items[:place]), *self._items[place + 1 :])
        return [mark for mark in around if _is_wording(mark)][:1]

    def _goes_on(self, caption: list[Mark], index: int) -> bool:
        """Whether this is more of the caption: its next words, its second line, or a remark on it."""
        item, last = self._items[index], self._items[index - 1]
        is_remark = len(item.text.split()) >= _REMARK_WORDS or item.text.startswith("(")
        runs_on = any(item.box.gap_x(part.box) <= WORD_GAP * part.box.height for part in caption)
        return item.is_plain and (runs_on or (is_remark and last in caption and ":" not in item.text))

    def _is_choice(self, caption: list[Mark], index: int) -> bool:
        """Whether these words are a value of the caption before them, rather than begin something new."""
        item, before, after = self._items[index], self._items[index - 1], self._items[index + 1 :][:1]
        if not self._is_plain(item):
            return ":" not in item.text  # or it is a whole setting, as "Music: On" is
        last = next(mark for mark in reversed(self._items[:index]) if _is_wording(mark) or _is_value(mark))
        if self._label_of(before) == item:
            return self._heads_boxes(caption, before)
        if _has_arrows(before, item, *after) or (last in caption and last.text.endswith(":")):
            return True
        if item.control or any(not (_is_wording(mark) and self._is_plain(mark)) for mark in after):
            return False  # it has a control of its own
        if last not in caption:
            return last.is_plain
        spacing = item.box.gap_x(after[0].box) if after else 0
        return last.box.gap_x(item.box) > max(_FAR * last.box.height, 2 * spacing)

    def _heads_boxes(self, caption: list[Mark], box: Mark) -> bool:
        """Whether the caption names a group of labelled boxes, such as radio buttons."""
        if not caption or any(self._label_of(mark) in caption for mark in self._items):
            return False
        return len(self._alike(box)) > 1 or caption[-1].text.endswith(":")

    def _label_of(self, box: Mark) -> Mark | None:
        """For a checkbox that stands before its label. The last box in the row tells which way they face."""
        if box.text or box.kind in (Kind.SLIDER, Kind.TRACK) or box.looks.symbol in _ARROWS:
            return None
        return self._just_after(box) if self._just_after(self._alike(box)[-1]) else None

    def _alike(self, box: Mark) -> list[Mark]:
        return [
            mark for mark in self._items if mark == box or (not mark.text and _same_size(mark.box, box.box))
        ]

    def _just_after(self, box: Mark) -> Mark | None:
        label = next((m for m in self._items if m.text and m.box.centre.x >= box.box.x1), None)
        near = label and label.is_plain and box.box.gap_x(label.box) <= _NEAR * label.box.height
        return label if near else None

    def _is_plain(self, label: Mark) -> bool:
        """A button whose outline was missed is still centred in its column of buttons."""
        box = label.box
        return label.is_plain and not any(
            other.is_outlined
            and abs(other.box.centre.x - box.centre.x) <= box.height / 2 < box.x0 - other.box.x0
            and other.box.gap_y(box) <= _ABOVE * box.height
            for other in self._marks
        )


def _above(control: Mark, marks: Sequence[Mark]) -> list[Mark]:
    box = control.box
    return [
        mark
        for mark in marks
        if control.is_outlined
        and mark.is_plain
        and abs(mark.box.x0 - box.x0) <= mark.box.height
        and 0 <= box.y0 - mark.box.y1 <= _ABOVE * mark.box.height
    ]


def _in_line(mark: Mark, target: Mark) -> bool:
    """Not a panel round the row, nor one of the many lines beside a tall picture."""
    is_panel = not mark.text and mark.box.contains(target.box.centre)
    is_dwarfed = bool(mark.text) and target.box.height > _TALLEST_CONTROL * mark.box.height
    return mark.box.same_row(target.box) and not (is_panel or is_dwarfed)


def _is_wording(mark: Mark) -> bool:
    """Words that could name a setting or a command. Arrows and leaders are read as odd characters."""
    key = _key(mark)
    return len(key) > key.isascii() and not (mark.is_bare or _is_value(mark))


def _is_value(mark: Mark) -> bool:
    key = _key(mark)
    worded = _SWITCHED.fullmatch(key) or _CHOSEN.fullmatch(key) or _NUMBER.fullmatch(mark.text)
    return bool(worded) or mark.kind in (Kind.DROPDOWN, Kind.FIELD)


def _has_arrows(before: Mark, label: Mark, after: Mark | None = None) -> bool:
    opens = before.looks.symbol == "left" or before.text in _OPENING or label.text[0] in _OPENING
    closes = after and (after.looks.symbol in ("right", "down") or after.text in _CLOSING)
    return bool(opens or closes or label.text[-1] in _CLOSING)


def _same_size(a: Box, b: Box) -> bool:
    return a.iou(b.shift(a.x0 - b.x0, a.y0 - b.y0)) > 0.5


def _key(mark: Mark) -> str:
    return "".join(words(mark.text))
