"""The labels with which games leave a screen, keep its changes, or go on from it."""

import re
from collections.abc import Iterable, Sequence

from agentd.actuation import confirming
from agentd.actuation.hazards import QUITTING
from agentd.grounding.ranking import layout
from agentd.perception.observation import Mark, Observation, Scene
from agentd.perception.rows.layout import boxes_in_line, glyph_before, symbol_of
from agentd.perception.screens import same_place
from agentd.perception.words import words

# Each in the order of preference.
_OUT = (
    "back",
    "go back",
    "cancel",
    "close",
    "return",
    "main menu",
    "resume",
    "no",
    "no thanks",
    "not now",
    "later",
)
_KEEP = (
    "apply",
    "save",
    "ok",
    "okay",
    "accept",
    "confirm",
    "done",
    "yes",
    "keep",
)
_ON = (
    *(
        "play",
        "start",
        "start game",
        "play game",
        "play now",
        "start race",
        "begin",
        "launch",
        "go",
        "create",
        "generate",
        "ok",
        "okay",
        "yes",
    ),
    *("accept", "confirm", "next", "continue", "select", "choose", "enter", "race", "done", "got it", "skip"),
)
_AGREEING = frozenset(("yes", "ok", "okay", "accept", "confirm", "continue", "next"))
_KEEPS = re.compile(
    r"(?:apply|save|use|keep|accept|confirm|commit|store|set)"
    r"(?: (?:the|these|my|new|all))*(?: (?:settings|changes|options|choices|preferences))?"
    r"(?: (?:and )?(?:close|return|back|go back|continue))?(?<!^use)(?<!^set)(?<!^store)"
    r"|übernehmen|anwenden|appliquer|aplicar|applica|zastosuj"
)
_CORNER_MARKS = 2
_CORNER_PX = 48
_RETURNS = re.compile(r"(back|return) to\b")


def way_out(mark: Mark) -> int | None:
    """Its rank among the ways out."""
    label = _plain(mark.text)
    if layout.is_cross(mark):
        return _OUT.index("close")
    if _RETURNS.match(label) or label in _OUT:
        return _OUT.index(label) if label in _OUT else 0
    return len(_OUT) if confirming.is_way_out(mark.text) else None


def is_way_out(mark: Mark) -> bool:
    return way_out(mark) is not None


def back_arrows(marks: Sequence[Mark]) -> list[Mark]:
    """One that points left, in the top left corner of those marks. A pair of arrows turns a value."""
    labels = [mark.box for mark in marks if len(mark.text) > 1]
    rights = [mark.box for mark in marks if symbol_of(mark) == "right"]
    return [
        arrow
        for arrow in marks
        if symbol_of(arrow) == "left" and not any(map(arrow.box.same_row, rights))
        if all(box.y1 > arrow.box.y0 and box.x1 > arrow.box.x1 for box in labels)
    ]


def ticks_a_box(cross: Mark, marks: Sequence[Mark], earlier: Sequence[Mark]) -> bool:
    """It stands before a label, in a column of such boxes or where a blank one was."""
    boxes = [*filter(None, (glyph_before(m, marks) for m in marks if m.text and m.is_plain))]
    there = (mark for mark in earlier if not mark.text and same_place(mark, cross))
    was_blank = any(not layout.is_cross(mark) and mark.looks.symbol is None for mark in there)
    return cross in boxes and (was_blank or bool(boxes_in_line(cross.box, boxes)))


def offers_to_quit(marks: Iterable[Mark]) -> bool:
    """On such a screen, Escape may quit too."""
    return any(QUITTING.match(_plain(mark.text)) and not {*":?"} & {*mark.text} for mark in marks)


def closes_game(mark: Mark, seen: Observation) -> bool:
    """The window's own X, which some games draw themselves, or Close in a drop-down menu."""
    window, popups = seen.frame.window, seen.frame.popups
    if any(popup.contains(mark.box.centre) for popup in popups):
        return seen.scene is Scene.MENU and _plain(mark.text) == "close"
    reach = max(_CORNER_PX, _CORNER_MARKS * mark.box.height)
    in_corner = min(mark.box.x0 - window.x0, window.x1 - mark.box.x1) < reach
    return layout.is_cross(mark) and in_corner and mark.box.y0 - window.y0 < reach


def way_to_keep(label: str) -> int | None:
    plain = _plain(label)
    return _KEEP.index(plain) if plain in _KEEP else 1 if _KEEPS.fullmatch(plain) else None


def keeps(label: str) -> bool:
    return way_to_keep(label) is not None


def agrees(label: str) -> bool:
    return _plain(label) in _AGREEING


def goes_elsewhere(mark: Mark) -> bool:
    """Main Menu leaves a submenu harmlessly, but it ends a game that is only paused."""
    label = _plain(mark.text)
    return label == "main menu" or (bool(_RETURNS.match(label)) and not label.endswith(" game"))


def way_on(label: str) -> int | None:
    return _ON.index(_plain(label)) if _plain(label) in _ON else None


def is_way_on(label: str) -> bool:
    return way_on(label) is not None


def discards(mark: Mark) -> bool:
    return _plain(mark.text) in ("cancel", "no")


def _plain(label: str) -> str:
    # An arrow or a tick beside the word is read as a stray letter.
    return " ".join(word for word in words(label) if len(word) > 1).removeprefix("let ")  # Let's Play
