"""The class of a screen, from its marks and pixels."""

import re
from collections.abc import Sequence

import numpy as np

from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Frame, Kind, Mark, Scene
from agentd.perception.words import words

_BLANK_SPREAD, _BLANK_SHARE = 16, 0.995
_SPARSE = 6
_LOADING = re.compile(
    r"^(now |game )?loading\b(?! (tips?|screens?|complete|done|failed|finished|error))|\bplease wait\b"
)
_PROMPTS = frozenset({"press", "click", "tap"})
_ANSWERS = frozenset({"ok", "cancel", "yes", "no", "apply", "close", "accept", "confirm"})
_MENU_ROWS = 3
_BORDER = 0.15
_HUD_MARKS = 5


def classify(frame: Frame, marks: Sequence[Mark], panels: Sequence[Box] = ()) -> Scene:
    labels = [mark for mark in marks if mark.text]
    if (not marks and _is_blank(frame.window.crop(frame.pixels))) or _says_loading(labels):
        return Scene.LOADING
    if _has_dialog(frame.window, marks, panels):
        return Scene.DIALOG
    if _has_menu(frame.window, labels):
        return Scene.MENU
    if frame.popups:
        return Scene.MENU if _is_list(frame.popups[-1], labels) else Scene.DIALOG
    rim = [mark for mark in marks if _on_rim(frame.window, mark.box)]
    return Scene.HUD if len(rim) >= _HUD_MARKS and any(mark.text for mark in rim) else Scene.WORLD


def _is_blank(image: Image) -> bool:
    sample = image[::4, ::4].reshape(-1, 3).astype(np.int16)
    if not sample.size:
        return True
    near = np.abs(sample - np.median(sample[::16], axis=0)).max(axis=1) <= _BLANK_SPREAD
    return bool(near.mean() >= _BLANK_SHARE)


def _says_loading(labels: list[Mark]) -> bool:
    """A screen that offers a choice, or asks for a key, is waiting for the player."""
    if len(labels) > _SPARSE:
        return False
    lines = [" ".join(words(mark.text)) for mark in labels]
    others = [mark for mark, line in zip(labels, lines, strict=True) if not _LOADING.search(line)]
    prompts = any(_PROMPTS.intersection(line.split()[:1]) for line in lines)
    buttons = sum(mark.kind is Kind.BUTTON for mark in others)
    return len(others) < len(labels) and not prompts and buttons < 2


def _has_dialog(window: Box, marks: Sequence[Mark], panels: Sequence[Box]) -> bool:
    answers = [mark for mark in marks if mark.text.casefold() in _ANSWERS]
    if len(answers) > 1 or any(mark.kind is Kind.BUTTON for mark in answers):
        return True
    closers = [mark for mark in marks if mark.kind is Kind.CLOSE]
    return any(
        panel.contains(window.centre)
        and panel.area < 0.9 * window.area
        and any(panel.grow(3 * mark.box.height).contains(mark.box.centre) for mark in closers + answers)
        for panel in panels
    )


def _has_menu(window: Box, labels: list[Mark]) -> bool:
    """A column of short entries, which is either central or a large part of all the text."""
    entries = [mark.box for mark in labels if len(mark.text.split()) <= 5 and _is_wordy(mark.text)]
    for first in entries:
        column = _column(first, entries)
        central = abs(first.centre.x - window.centre.x) < window.width / 5
        if len(column) >= _MENU_ROWS and (central or len(column) >= len(labels) / 3):
            return True
    return False


def _is_wordy(text: str) -> bool:
    return sum(map(str.isalpha, text)) > len(text) / 2


def _column(first: Box, boxes: list[Box]) -> list[Box]:
    column = [first]
    for box in sorted(boxes, key=lambda box: box.y0):
        last = column[-1]
        offset = min(abs(box.x0 - last.x0), abs(box.x1 - last.x1), abs(box.centre.x - last.centre.x))
        if offset <= last.height / 2 and last.y1 <= box.centre.y <= last.y1 + 4 * last.height:
            column.append(box)
    return column


def _is_list(popup: Box, labels: list[Mark]) -> bool:
    return not any(mark.kind is Kind.BUTTON and popup.contains(mark.box.centre) for mark in labels)


def _on_rim(window: Box, box: Box) -> bool:
    return not window.part((_BORDER, _BORDER, 1 - _BORDER, 1 - _BORDER)).contains(box.centre)
