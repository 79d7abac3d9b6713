"""Hides typed text in everything that a run prints and stores, because it may be a password."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from rapidfuzz import fuzz

from agentd.config.intents import HIDDEN, Verb, parse_intent
from agentd.errors import UsageError

# Fields whose values are our own names, which programs read.
_NAMES = frozenset(
    "level outcome verdict answer cause kind scene state symbol colour path purpose image game model".split()  # noqa: SIM905
)
_QUOTED = re.compile(r"""(?<!\w)(['"])(.+?)\1(?!\w)""")
_TASK_NAME = re.compile(r"(?m)^\[tasks\.([\w-]+)\]$")
# Lengths, in letters and digits.
_SHORT = 2
"""A text this short occurs everywhere by chance, so it is hidden only where it is quoted."""
_TELLING = 5
"""From this length on, a misreading of the text can be recognised."""
_UNIQUE = 8
"""From this length on, the text is not a piece of some ordinary word."""
_ALIKE = 75


class Privacy:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._typed: frozenset[str] = frozenset()
        """The texts that have been typed so far, and so may be on the screen."""
        self._earlier: set[str] = set()
        """Labels from before anything was typed, which therefore cannot be showing typed text."""
        self.expect(texts)

    def expect(self, texts: Iterable[str]) -> None:
        """They are going to be typed."""
        for text in texts:
            self._add(text)

    def hear(self, event: Mapping[str, Any]) -> bool:
        """Whether this event begins to type a text that was not known."""
        if not self._typed:
            views = (view for view in map(event.get, ("before", "after")) if isinstance(view, dict))
            self._earlier.update(mark["text"] for view in views for mark in view["marks"])
        with suppress(ValueError, UsageError):
            if event["event"] == "step" and (intent := parse_intent(event["intent"])).verb is Verb.TYPE:
                return self.note_typed(intent.typed)
        return False

    def note_typed(self, text: str) -> bool:
        """From now on the text may be on the screen. Returns whether it was not known."""
        self._typed |= {text}
        return self._add(text)

    def conceal(self, value: Any, field: str = "") -> Any:
        """Returns an event, or any part of one, with the typed text replaced."""
        if not self._patterns or field in _NAMES:
            return value
        if isinstance(value, dict):
            label = "box" in value  # a mark, whose text was read off the screen
            return {k: self.conceal(v, "label" if label and k == "text" else k) for k, v in value.items()}
        if type(value) in (list, tuple):
            return [self.conceal(item) for item in value]
        if not isinstance(value, str) or (field in ("event", "task", "action") and " " not in value):
            return value
        return HIDDEN if field == "label" and self.echoes(value) else self._without_texts(value)

    def echoes(self, label: str) -> bool:
        """Whether a label shows what was typed: whole, misread, or as far as its field has room."""
        if label in self._earlier or HIDDEN in label:
            return False
        shown = _letters(label)
        for text in self._typed:
            typed = _letters(text)
            if text.strip() == label.rpartition(":")[2].strip(" |_") or (typed and typed == shown):
                return True
            if len(typed) > _SHORT and self._patterns[text].search(label):
                return True
            if min(len(typed), len(shown)) >= _TELLING and fuzz.partial_ratio(typed, shown) >= _ALIKE:
                return True
        return False

    def blank(self, data: bytes) -> bytes:
        """Replaces typed text by as many stars, so that a file still being written keeps its length."""
        for text in self._typed:
            if len(_letters(text)) > _SHORT:
                pattern = rb"(?<![^\W_])%s(?![^\W_])" % re.escape(raw := text.encode(errors="replace"))
                data = re.sub(pattern, b"*" * len(raw), data)
        return data

    def _add(self, text: str) -> bool:
        if text in self._patterns:
            return False
        # Replaced whole, as other threads read it. The longest first, since one may hold another.
        patterns = {**self._patterns, text: _pattern(text)}
        self._patterns = {known: patterns[known] for known in sorted(patterns, key=len, reverse=True)}
        return True

    def _without_texts(self, words: str) -> str:
        words = _TASK_NAME.sub(self._task_name, words)
        for pattern in self._patterns.values():
            words = HIDDEN.join(pattern.sub(HIDDEN, part) for part in words.split(HIDDEN))
        return _QUOTED.sub(self._quotation, words)

    def _quotation(self, found: re.Match[str]) -> str:
        """A reason may quote a label that shows typed text, so such a quotation is hidden too."""
        return f"{found[1]}{HIDDEN}{found[1]}" if found[1] == "'" and self.echoes(found[2]) else found[0]

    def _task_name(self, found: re.Match[str]) -> str:
        """A printed task is named after its goal's first words. This drops any that were typed."""
        kept = [word for word in found[1].split("-") if not any(word in _letters(t) for t in self._patterns)]
        return f"[tasks.{'-'.join(kept) or 'goal'}]"


def _pattern(text: str) -> re.Pattern[str]:
    """The shorter the text, the more of its surroundings must show that it is the typed one."""
    spellings = {text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1]}
    exact = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    count = len(_letters(text))
    if count <= _SHORT and len(text.strip()) <= _SHORT + 1:
        return re.compile(rf"""(?<=["'])(?:{exact})(?=\\?["'](?!\w))""")
    ordinary = count < _UNIQUE and (text.strip().isalpha() or text.strip().isdigit())
    if ordinary or count < _TELLING - 1:
        return re.compile(rf"(?<![^\W_])(?:{exact}|{re.escape(text.strip())})(?![^\W_])")
    loose = r"[\W_]*".join(" ?".join(word) for word in re.findall(r"[^\W_]+", text))
    return re.compile(f"{exact}|{loose}", re.IGNORECASE)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
