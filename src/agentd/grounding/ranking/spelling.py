"""Whether a label on screen is the name that a description gives, allowing for how OCR misreads.

Further words can turn a control into another one, in any language: Slot 2, and Delete Slot 2. So a
longer label fits only where its form sets the rest apart from the name.
"""

import re
from collections import Counter
from enum import IntEnum
from itertools import chain

from agentd.grounding.ranking.vocabulary import DEEDS, FUNCTION_WORDS
from agentd.perception.words import (
    is_misreading,
    is_numeral,
    joined,
    key,
    numbers,
    tokenize,
    with_digits_as_letters,
    words,
)

MAX_CHARACTERS = 200
MIN_LABELS_IN_A_ROW = 3
MIN_ELIDED_LETTERS = 8
SURE_READING = 0.97
_SHORTCUT = re.compile(r"(?:\b(?:ctrl|alt|shift|cmd)\s*[+-]\s*)+\S+|\bf\d\d?$|\besc$", re.IGNORECASE)
_SEPARATOR = re.compile(r"([(\[)\]<>|•·«»]|!\s|(?<!\d):|:(?!\d)|(?<!\d)\s[-–—]\s|\s[-–—]\s(?!\d+$))")
_OPENING, _CLOSING, _DIVIDING = frozenset("(["), frozenset(")]"), frozenset("|•·")
# A word after a small number may be what is done to a numbered thing: Level 1 löschen.
_AMOUNT = re.compile(
    r"(?!(?<=\d) \d{3}\b) (?:(?:for |[A-Z]{2,3} ?)?(?:[^\w\s]\d[\d.,]*|\d[\d.,]{2,}) ?[^\W\d]*"
    r"|for \d+ ?[^\W\d]*|\d+ ?(?:[A-Za-z]{1,2}|[A-Z]{3}))$"
)
_PHRASE_START = re.compile(r" (?=[A-Z])")
_ALTERNATIVES = re.compile(r"([^\W\d]{3,}) ?/ ?([^\W\d]{3,})")
_FILLER = frozenset(("the", "game", "menu", "mode", "now", "to", "go"))


class LabelFit(IntEnum):
    NONE = 0
    VALUE = 1
    """What follows a caption: the High of "Quality: High"."""
    PART = 2
    """One of several labels that were read as one line, or a note in brackets."""
    ABRIDGED = 3
    """The same but for words that add nothing (Quit, Quit Game), their order, or an elided end."""
    MISREAD = 4
    DECORATED = 5
    """The label adds a value, a remark, a shortcut or a glyph: Upgrade $250."""
    EXACT = 6


class Spelling:
    """One text, prepared for many comparisons."""

    def __init__(self, text: str, confidence: float = 1.0) -> None:
        self._doubted = confidence < SURE_READING
        self.text = text[:MAX_CHARACTERS]
        self.tokens = tokenize(self.text)
        self.key = key(self.text)
        self._cores = _cores(self.text)
        self._pieces = _pieces(self.text)
        self._alternatives = _alternatives(self.text)
        lettered = with_digits_as_letters(self.text)
        self._readings = [self.tokens, *self._cores, *(_cores(lettered) if lettered != self.text else ())]

    def match(self, name: "Spelling") -> LabelFit:
        """How well this label fits the name."""
        if not name.key or _opposite_signs(name.text, self.text):
            return LabelFit.NONE
        if name.key == self.key:
            return LabelFit.EXACT
        if all(token[0].isdigit() for token in name.tokens):
            return LabelFit.NONE  # a bare number is not the 10 in "Moves: 10"
        if any(joined(core) == name.key for core in self._cores):
            return LabelFit.DECORATED
        if any(is_misreading(name.tokens, core, self._doubted) for core in self._readings):
            return LabelFit.MISREAD
        if self._abridges(name):
            return LabelFit.ABRIDGED
        return self._pieces.get(name.key, LabelFit.NONE)

    def _abridges(self, name: "Spelling") -> bool:
        elided = self.text.endswith(("..", "…")) and len(self.key) >= MIN_ELIDED_LETTERS
        if (
            elided
            and name.key.startswith(self.key)
            and self.text.rstrip(".…").split()[-1] not in name.text.split()
        ):
            return True
        if any(_same_words(name.tokens, other) for other in (self.tokens, *self._cores, *self._alternatives)):
            return True
        return any(joined(self.tokens) == joined(core) for core in _without_remark(name.text))


def _opposite_signs(name: str, label: str) -> bool:
    return {frozenset(re.findall(r"[+-](?=\s*\d|\s*$)", text)) for text in (name, label)} == {
        frozenset("+"),
        frozenset("-"),
    }


def _parts(text: str) -> list[tuple[str, str]]:
    """Each stretch of the label that has a word, with the separator before it."""
    split = ["", *_SEPARATOR.split(_SHORTCUT.sub("", text))]
    parts = [(before.strip(), part) for before, part in zip(split[::2], split[1::2], strict=True)]
    return [(before, part) for before, part in parts if not all(map(_trimming, tokenize(part)))]


def _cores(text: str) -> list[list[str]]:
    """The label without its trimmings, in each way that they can come off."""
    parts = _parts(text)
    if not parts:
        return _trimmed(_SHORTCUT.sub("", text))
    (_, head), *rest = parts
    cores = _trimmed(_SHORTCUT.sub("", text))
    # Words that go on after a bracket belong to the head: Save (F5) and Quit.
    if not any(before in _CLOSING or (before != ":" and _is_deed(part)) for before, part in rest):
        cores += _trimmed(head) + _trimmed(text.partition("(")[0])
    if rest and len(numbered := tokenize(head)) == 2 and _is_index(numbered[1]) and not _is_deed(head):
        cores += _trimmed(rest[0][1])  # Mission 2: The Shadow Falls
    return cores


def _trimmed(text: str) -> list[list[str]]:
    """It cuts only at spaces, and never a numeral in two, so Stage 2 is not in Stage 2-11."""
    cores = []
    for wording in dict.fromkeys((text, _AMOUNT.sub("", text))):
        chunks = [tokens for chunk in wording.split() if (tokens := tokenize(chunk))]
        starts, ends = [0], [len(chunks)]
        while starts[-1] < len(chunks) and all(map(_trimming, chunks[starts[-1]])):
            starts.append(starts[-1] + 1)
        while ends[-1] > 1 and all(map(_trimming, chunks[ends[-1] - 1])):
            ends.append(ends[-1] - 1)
        ends = [end for end in ends if not _splits_index(chunks[:end], chunks[end:])]
        cores += [[*chain(*chunks[start:end])] for start in starts for end in ends if start < end]
    return cores


def _splits_index(kept: list[list[str]], cut: list[list[str]]) -> bool:
    """A wide II is read as I I, and 1 000 is one number."""
    if not (kept and cut) or len(cut[0]) > 1:
        return False
    last, following = kept[-1][-1], cut[0][0]
    if last.isdigit():
        return following.isdigit() and len(following) == 3
    return is_numeral(last) and (is_numeral(following) or following == "1")


def _pieces(text: str) -> dict[str, LabelFit]:
    """What stands apart in the label without being its head, by key."""
    parts = _parts(text)
    pieces = dict.fromkeys(map(key, _row_of_labels(text)), LabelFit.PART)
    for before, part in parts[1:] if parts and not _is_deed(parts[0][1]) else ():
        apart = before in _DIVIDING or (before in _OPENING and not numbers(part))
        pieces |= dict.fromkeys(map(joined, _trimmed(part)), LabelFit.PART if apart else LabelFit.VALUE)
    return pieces


def _row_of_labels(text: str) -> list[str]:
    """Buttons that were read as one line: Add item Remove item Sort list."""
    phrases = _PHRASE_START.split(text)
    whole = all(words[1:] and words[-1] not in FUNCTION_WORDS for words in map(str.split, phrases))
    is_row = whole and len(phrases) >= MIN_LABELS_IN_A_ROW and text[0].isupper() and text[-1].isalnum()
    return phrases if is_row else []


def _is_deed(text: str) -> bool:
    return next((word for word in words(text) if word not in FUNCTION_WORDS), "") in DEEDS


def _alternatives(text: str) -> list[list[str]]:
    """Of "Audio / Video Options": Audio Options, and Video Options. "Save / Quit" may do both."""
    if not _ALTERNATIVES.search(text) or _ALTERNATIVES.fullmatch(text):
        return []
    return [tokenize(_ALTERNATIVES.sub(side, text)) for side in (r"\1", r"\2")]


def _trimming(token: str) -> bool:
    # A tick, a bullet or an arrow beside a label is read as some single letter.
    return token[0].isdigit() or (len(token) == 1 and (token.isascii() or token == "口"))


def _is_index(token: str) -> bool:
    return token.isdigit() or is_numeral(token)


def _without_remark(name: str) -> list[list[str]]:
    before, bracket, remark = name.partition("(")
    return [tokenize(before)] if bracket and before.strip() and not numbers(remark) else []


def _same_words(name: list[str], label: list[str]) -> bool:
    """Only one of them may add words that say nothing: Quit Game is not Quit to Menu."""
    added, dropped = ({*a} - {*b} - {"the"} for a, b in ((label, name), (name, label)))
    wanted = _essentials(name)
    return bool(wanted) and wanted == _essentials(label) and not (added and dropped)


def _essentials(tokens: list[str]) -> Counter[str]:
    """Words in any order, each number staying with the word before it."""
    units: list[str] = []
    for token in tokens:
        if token[0].isdigit() and units:
            units[-1] += f" {token}"
        elif token not in _FILLER:
            units.append(token)
    return Counter(units)
