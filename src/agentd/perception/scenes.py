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
_UNDER_WAY = re.compile(r"(read|initiali[sz]|prepar|generat|start|connect|compil|build)ing\b.*(\.\.|…)")
_PROMPTS = frozenset({"press", "click", "tap"})
_ANSWERS = frozenset({"ok", "cancel", "yes", "no", "apply", "close", "accept", "confirm"})
_MENU_ROWS = 3
_ENTRY_WORDS = 5
_BORDER = 0.15
_HUD_MARKS = 5


def classify(frame: Frame, marks: Sequence[Mark], panels: Sequence[Box] = ()) -> Scene:
    labels = [mark for mark in marks if mark.text]
    if (not marks and _is_blank(frame.window.crop(frame.pixels))) or _says_loading(frame.window, labels):
        return Scene.LOADING
    if _has_dialog(frame.window, marks, panels):
        return Scene.DIALOG
    if frame.popups:
        return Scene.MENU if _is_list(frame.popups[-1], labels) else Scene.DIALOG
    if _has_menu(frame.window, labels):
        return Scene.MENU
    rim = [mark for mark in marks if _on_rim(frame.window, mark.box)]
    return Scene.HUD if len(rim) >= _HUD_MARKS and any(mark.text for mark in rim) else Scene.WORLD


def _is_blank(image: Image) -> bool:
    sample = image[::4, ::4].reshape(-1, 3).astype(np.int16)
    if not sample.size:
        return True
    near = np.abs(sample - np.median(sample[::16], axis=0)).max(axis=1) <= _BLANK_SPREAD
    return bool(near.mean() >= _BLANK_SHARE)


def _says_loading(window: Box, labels: list[Mark]) -> bool:
    """A screen that offers a choice, or asks for a key, is waiting for the player."""
    if len(labels) > _SPARSE or _has_menu(window, labels):
        return False
    if len(labels) == 1 and _UNDER_WAY.fullmatch(labels[0].text.casefold()):
        return True
    lines = [" ".join(words(mark.text)) for mark in labels]
    others = [mark for mark, line in zip(labels, lines, strict=True) if not _LOADING.search(line)]
    prompts = any(_PROMPTS.intersection(line.split()[:1]) for line in lines)
    buttons = sum(mark.is_outlined for mark in others)
    return len(others) < len(labels) and not prompts and buttons < 2


def _has_dialog(window: Box, marks: Sequence[Mark], panels: Sequence[Box]) -> bool:
    answers = [mark for mark in marks if mark.text.casefold() in _ANSWERS]
    if len(answers) > 1 or any(mark.is_outlined for mark in answers):
        return True
    closers = [mark for mark in marks if mark.kind is Kind.CLOSE]
    return any(
        panel.contains(window.centre)
        and panel.area < 0.9 * window.area
        and any(panel.grow(3 * mark.box.height).contains(mark.box.centre) for mark in closers + answers)
        for panel in panels
    )


def _has_menu(window: Box, labels: list[Mark]) -> bool:
    """A column of short entries, which is central, made of buttons, or a large part of all the words."""
    wordy = [mark for mark in labels if _is_wordy(mark.text)]
    entries = [mark for mark in wordy if len(mark.text.split()) <= _ENTRY_WORDS]
    for first in entries:
        column = _column(first, entries)
        central = abs(first.box.centre.x - window.centre.x) < window.width / 5
        buttons = all(mark.is_outlined for mark in column)
        if len(column) >= _MENU_ROWS and (central or buttons or len(column) >= len(wordy) / 2):
            return True
    return False


def _is_wordy(text: str) -> bool:
    return sum(map(str.isalpha, text)) > len(text) / 2


def _column(first: Mark, marks: list[Mark]) -> list[Mark]:
    column = [first]
    for mark in sorted(marks, key=lambda mark: mark.box.y0):
        box, last = mark.box, column[-1].box
        offset = min(abs(box.x0 - last.x0), abs(box.x1 - last.x1), abs(box.centre.x - last.centre.x))
        if offset <= last.height / 2 and last.y1 <= box.centre.y <= last.y1 + 4 * last.height:
            column.append(mark)
    return column


def _is_list(popup: Box, labels: list[Mark]) -> bool:
    return not any(mark.is_outlined and popup.contains(mark.box.centre) for mark in labels)


def _on_rim(window: Box, box: Box) -> bool:
    return not window.part((_BORDER, _BORDER, 1 - _BORDER, 1 - _BORDER)).contains(box.centre)
