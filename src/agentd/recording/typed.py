"""Tells text from the game's own keys, and both from what may be a secret. In doubt it is a secret."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from enum import Enum, auto

from rapidfuzz import fuzz

from agentd.perception.change import changed_tiles
from agentd.perception.observation import Kind, Mark, Observation, Scene
from agentd.perception.screens import is_among
from agentd.perception.words import key
from agentd.recording.dots import dots_came, one_line_changed
from agentd.recording.gestures import LONG_S, Gesture

_ASKS = re.compile(r"\b(pass ?(word|wort|phrase|code)|pin|secret|token)\b", re.IGNORECASE)
_DOT = "[*•●∙·⬤○◦]"
# Two dots; one, perhaps before the newest letter; or what dots are misread as.
_MASK = re.compile(rf"{_DOT} ?{_DOT}|(?:^|[\s:]){_DOT}\w?\W*$|(?:^|\s)([o0x.e#])\1{{2,}}\W*$", re.IGNORECASE)
_MOVES = frozenset(("w", "a", "s", "d", "space"))
_FEW_KEYS = 2
_HELD_SHARE = 0.3
"""Nobody types with so many keys held down."""
_TELLING, _ALIKE = 5, 80
"""From this many letters on, a reading need only be so alike."""
_MOVING_SHARE = 0.05
_CAPTION_LINES = 1.5


class Typing(Enum):
    TEXT = auto()
    KEYS = auto()
    SECRET = auto()


def text_of(strokes: Sequence[Gesture]) -> str:
    """With corrections made, and each dead key's accent on the letter after it."""
    text = accent = ""
    for stroke in strokes:
        if not stroke.text:
            text = text[: -stroke.count]
        elif unicodedata.combining(stroke.text[0]):
            accent = stroke.text
        else:
            text, accent = text + stroke.text * stroke.count + accent, ""
    return unicodedata.normalize("NFC", text)


def classify(
    strokes: Sequence[Gesture],
    before: Observation,
    after: Observation,
    in_field: bool,
    controls: Collection[str],
) -> Typing:
    new = [mark for mark in after.labels if not _was_there(mark, before)]
    if any(_MASK.search(mark.text) for mark in new):
        return Typing.SECRET
    asking = [mark for mark in before.labels if _ASKS.search(mark.text)]
    echoes = [mark for mark in new if _echoes(mark, text_of(strokes), before)]
    if echoes and (len(strokes) > _FEW_KEYS or not is_another_screen(before, after)):
        return Typing.SECRET if any(_heads(c, echo) for c in asking for echo in echoes) else Typing.TEXT
    if asking or in_field or (text_of(strokes).strip() and _may_be_masked(before, after)):
        return Typing.SECRET
    held = sum(stroke.seconds >= LONG_S for stroke in strokes)
    if held >= _HELD_SHARE * len(strokes) or all(stroke.key in controls for stroke in strokes):
        return Typing.KEYS
    are_keys = len(strokes) <= _FEW_KEYS or all(stroke.key in (*_MOVES, *controls) for stroke in strokes)
    in_doubt = one_line_changed(before, after) or _could_hide_dots(strokes[0], before, after)
    return Typing.KEYS if are_keys and not in_doubt else Typing.SECRET


def is_another_screen(before: Observation, after: Observation) -> bool:
    """More has changed than typing into a field would change."""
    new, gone = (
        [mark for mark in one.labels if not is_among(mark, other.labels) and len(key(mark.text)) > 2]
        for one, other in ((after, before), (before, after))
    )
    return len(new) > _FEW_KEYS or len(gone) > _FEW_KEYS


def _was_there(mark: Mark, before: Observation) -> bool:
    there = (old.text for old in before.labels if old.box.shared(mark.box))
    return any(key(old) == key(mark.text) and _dots(old) == _dots(mark.text) for old in there)


def _dots(text: str) -> int:
    return len(re.findall(_DOT, text))


def _may_be_masked(before: Observation, after: Observation) -> bool:
    """A form's field often has the keyboard without a click, and may not have drawn its dots yet."""
    is_form = before.scene in (Scene.MENU, Scene.DIALOG) and any(m.kind is Kind.FIELD for m in before.marks)
    return is_form or (not is_another_screen(before, after) and dots_came(before, after))


def _could_hide_dots(first: Gesture, before: Observation, after: Observation) -> bool:
    """On a menu that moves by itself, dots cannot be told from the rest of the change."""
    earlier, last = first.shots.earlier, first.shots.last
    if earlier is None or before.scene not in (Scene.MENU, Scene.DIALOG) or is_another_screen(before, after):
        return False
    return bool(changed_tiles(earlier.pixels, last.pixels).mean() > _MOVING_SHARE)


def _echoes(label: Mark, text: str, before: Observation) -> bool:
    """It has gained the text and little else. The last letter may be missing, or a caret taken for one."""
    shown, typed = key(label.text), key(text)
    old = sum(len(key(mark.text)) for mark in before.labels if mark.box.shared(label.box))
    if not typed or len(shown) > old + len(typed) + 1 + len(typed) // _TELLING:
        return False
    if len(typed) < _TELLING:
        drawn = len(typed) > _FEW_KEYS + 1 and shown.endswith(typed[:-1])
        return drawn or typed in shown[-len(typed) - 1 :]
    # A narrow field shows only the end.
    return len(shown) >= min(len(typed) - 1, 2 * _TELLING) and fuzz.partial_ratio(typed, shown) >= _ALIKE


def _heads(caption: Mark, field: Mark) -> bool:
    above = (
        caption.box.y0 < field.box.y0 and caption.box.gap_y(field.box) <= _CAPTION_LINES * field.box.height
    )
    return above or caption.box.same_row(field.box)
