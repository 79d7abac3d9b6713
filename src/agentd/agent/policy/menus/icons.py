"""Gives the icons that commonly lead somewhere a word, so that the search can weigh them like labels."""

from dataclasses import replace

from agentd.perception.observation import Kind, Mark, Observation

_WORDS = {
    **dict.fromkeys(("gear", "wrench", "sliders"), "settings"),
    **dict.fromkeys(("menu", "more"), "menu"),
    "question": "help",
    "info": "about",
    "save": "save",
    "trophy": "high scores",
    "power": "quit",
}
_CROWD, _SURE = 5, 0.9


def with_words(seen: Observation) -> Observation:
    icons = (replace(m, text="", kind=Kind.ICON) if _is_read_as_a_letter(m) else m for m in seen.marks)
    marks = (
        m if m.text or not _word(m) or _is_a_piece(m, seen) else replace(m, text=_word(m)) for m in icons
    )
    return replace(seen, marks=tuple(marks))


def is_worded(mark: Mark) -> bool:
    return bool(mark.text) and mark.text == _word(mark)


def as_perceived(seen: Observation) -> Observation:
    return replace(
        seen, marks=tuple(replace(mark, text="") if is_worded(mark) else mark for mark in seen.marks)
    )


def _is_a_piece(icon: Mark, seen: Observation) -> bool:
    """A tile of a board may look like a gear, and a click on it would be a move."""
    near = icon.box.grow(3 * max(icon.box.width, icon.box.height) // 2)
    crowd = sum(len(mark.text) < 2 and near.contains(mark.box.centre) for mark in seen.marks)
    return crowd >= _CROWD and icon.looks.symbols[0][1] < _SURE


def _is_read_as_a_letter(mark: Mark) -> bool:
    """A hamburger is much like the Chinese for three."""
    symbol = mark.looks.symbol or ""
    return len(mark.text) == 1 and not mark.text.isascii() and symbol in _WORDS


def _word(mark: Mark) -> str:
    return _WORDS.get(mark.looks.symbol or "", "") if mark.kind is Kind.ICON else ""
