"""Whether a label on screen is the name that a description gives, allowing for how OCR misreads."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from enum import IntEnum
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from agentd.grounding.vocabulary import FUNCTION_WORDS, NEGATIONS
from agentd.perception.words import words

MAX_CHARACTERS = 200
MAX_EXTRA_WORDS = 3
MAX_WORDS_AFTER = 5
"""People shorten a long label to its first words."""
MIN_ELIDED_LETTERS = 8
LOOK_ALIKE_COST = 0.5
DROPPED_LETTER_COST = 1.0
OTHER_LETTER_COST = 1.25
EDITS_ALLOWED = ((10, 2.0), (7, OTHER_LETTER_COST), (5, DROPPED_LETTER_COST), (3, LOOK_ALIKE_COST))
"""In a word of at least so many letters. Any more would turn Exit into Edit, or Store into Score."""
SURE_READING = 0.97
LONG_WORD = 7
"""It may have one more error, if recognition itself was not sure of it."""
LONG_NAME = 10
"""With so many letters to go by, look-alikes in a doubted reading count half."""

_LOOK_ALIKES = ("aeoc", "as", "od", "uv", "un", "vy", "hb", "hn", "ijtf", "gq", "mn", "mw", "mh", "rn", "rt")
_CAPITAL_LOOK_ALIKES = ("rp", "ef", "cg")
"""Only a decorative font confuses these, and recognition is then in doubt."""
_DIGITS_AS_LETTERS = str.maketrans("0158|", "oisbi")
_DIGIT_IN_WORD = re.compile(r"(?<!\d)[0158|](?=[^\W\d])|(?<=[^\W\d])[0158|](?!\d)")
_SHORTCUT = re.compile(r"(?:\b(?:ctrl|alt|shift|cmd)\s*[+-]\s*)+\S+|\bf\d\d?$|\besc$", re.IGNORECASE)
_SEPARATOR = re.compile(r"[:()\[\]<>|•·«»]|\s[-–—]\s|,\s")
_AMOUNT = re.compile(r" (?:for |[A-Z]{2,3} ?(?=\d{3}|\d+[.,]))?[^\w\s]?\d[\d.,]* ?[^\W\d]*$")
_ALTERNATIVES = re.compile(r"([^\W\d]{3,}) ?/ ?([^\W\d]{3,})")
_NUMBER_OF = re.compile(r"(?:\b(?:no|nr|num)\.|#) ?(?=of\b)", re.IGNORECASE)
_ROMAN = re.compile(r"[ivx]+")
_FILLER = frozenset(("the", "game", "menu", "mode", "now", "to", "go"))


class Match(IntEnum):
    NONE = 0
    WORD = 1
    """One word for a short label. `Spelling.match` never gives it: it depends on the other labels."""
    PART = 2
    """Several words, within a slightly longer label or a row of labels."""
    ABRIDGED = 3
    """The same but for words that add nothing (Quit, Quit Game), their order, or an elided end."""
    MISREAD = 4
    DECORATED = 5
    """The label adds a value, a remark, a shortcut or a glyph: Repay £10,000."""
    EXACT = 6


def key(text: str) -> str:
    """Equal for texts that differ in case, spaces, punctuation, accents or I against l."""
    return _joined(_tokens(text)) or "".join(text.split())


def numbers(text: str) -> list[str]:
    return _numbers(_tokens(text))


class Spelling:
    """One text, prepared for many comparisons."""

    def __init__(self, text: str, confidence: float = 1.0) -> None:
        self._doubted = confidence < SURE_READING
        self.text = text[:MAX_CHARACTERS]
        self.tokens = _tokens(self.text)
        self.key = key(self.text)
        self._cores = _cores(self.text)
        self._alternatives = _alternatives(self.text)
        lettered = _DIGIT_IN_WORD.sub(lambda digit: digit[0].translate(_DIGITS_AS_LETTERS), self.text)
        self._readings = [self.tokens, *self._cores, *(_cores(lettered) if lettered != self.text else ())]

    def match(self, name: "Spelling") -> Match:
        """How well this label fits the name."""
        if not name.key or _opposite_signs(name.text, self.text):
            return Match.NONE
        if name.key == self.key:
            return Match.EXACT
        if all(token[0].isdigit() for token in name.tokens):
            return Match.NONE  # a bare number is not the 10 in "Moves: 10"
        if any(_joined(core) == name.key for core in self._cores):
            return Match.DECORATED
        if any(_misread(name.tokens, core, self._doubted) for core in self._readings):
            return Match.MISREAD
        if self._abridges(name):
            return Match.ABRIDGED
        return Match.PART if self._contains(name) or self._runs_on(name) else Match.NONE

    def has_word(self, name: "Spelling", index: int) -> bool:
        """Whether the label's word at that index is the name."""
        return _misread(name.tokens, [self.tokens[index]], self._doubted) and (
            self._doubted or _joined([self.tokens[index]]) == name.key
        )

    def _abridges(self, name: "Spelling") -> bool:
        elided = self.text.endswith(("..", "…")) and len(self.key) >= MIN_ELIDED_LETTERS
        if (
            elided
            and name.key.startswith(self.key)
            and self.text.rstrip(".…").split()[-1] not in name.text.split()
        ):
            return True
        wanted = _essentials(name.tokens)
        wordings = (self.tokens, *self._cores, *self._alternatives)
        if any(wanted and _essentials(wording) == wanted for wording in wordings):
            return True
        return any(_joined(self.tokens) == _joined(core) for core in _without_remark(name.text))

    def _contains(self, name: "Spelling") -> bool:
        if len(name.tokens) < 2 or name.key not in self.key or NEGATIONS & {*self.tokens} - {*name.tokens}:
            return False
        size = len(self.tokens)
        return any(
            _joined(self.tokens[before : size - after]) == name.key
            for before in range(MAX_EXTRA_WORDS + 1)
            for after in range(min(size, MAX_EXTRA_WORDS - before if before else MAX_WORDS_AFTER) + 1)
        )

    def _runs_on(self, name: "Spelling") -> bool:
        """Buttons or cells that were read as one line. Each begins with a capital or a number."""
        if len(name.tokens) < 2 or len(name.key) < LONG_NAME or not name.text[0].isupper():
            return False
        before, found, after = f" {self.text} ".partition(f" {name.text} ")
        if not found or self.text.endswith((".", "?", "!")) or not FUNCTION_WORDS.isdisjoint(words(before)):
            return False
        return NEGATIONS.isdisjoint(words(before)) and (not after or after[0].isupper() or after[0].isdigit())


def _tokens(text: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f")
    return [word.replace(",", "") for word in words(_NUMBER_OF.sub("number ", bare))]


def _joined(tokens: list[str]) -> str:
    return "".join(f"<{token}>" if token[0].isdigit() else token.replace("l", "i") for token in tokens)


def _numbers(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token[0].isdigit()]


def _opposite_signs(name: str, label: str) -> bool:
    return {frozenset(re.findall(r"[+-](?=\s*\d|\s*$)", text)) for text in (name, label)} == {
        frozenset("+"),
        frozenset("-"),
    }


def _cores(text: str) -> list[list[str]]:
    """The label without its trimmings, in each way that they can come off."""
    bare = _SHORTCUT.sub("", text)
    cores = []
    for part in dict.fromkeys((bare, bare.partition("(")[0], _AMOUNT.sub("", bare), *_SEPARATOR.split(bare))):
        tokens = _tokens(part)
        starts = [0, 1] if tokens and _trimming(tokens[0]) else [0]
        ends = [len(tokens)]
        while ends[-1] > 1 and _trimming(tokens[ends[-1] - 1]):
            ends.append(ends[-1] - 1)
        cores += [tokens[start:end] for start in starts for end in ends if start < end]
    return cores


def _alternatives(text: str) -> list[list[str]]:
    """Of "Audio / Video Options": Audio Options, and Video Options."""
    if not _ALTERNATIVES.search(text):
        return []
    return [_tokens(_ALTERNATIVES.sub(side, text)) for side in (r"\1", r"\2")]


def _trimming(token: str) -> bool:
    # A tick, a bullet or an arrow beside a label is read as some single letter.
    return token[0].isdigit() or (len(token) == 1 and (token.isascii() or token == "口"))


def _without_remark(name: str) -> list[list[str]]:
    before, bracket, remark = name.partition("(")
    return [_tokens(before)] if bracket and before.strip() and not numbers(remark) else []


def _essentials(tokens: list[str]) -> Counter[str]:
    """Words in any order, each number staying with the word before it."""
    units: list[str] = []
    for token in tokens:
        if token[0].isdigit() and units:
            units[-1] += f" {token}"
        elif token not in _FILLER:
            units.append(token)
    return Counter(units)


def _misread(name: list[str], label: list[str], doubted: bool) -> bool:
    if _numbers(name) != _numbers(label):
        return False
    wanted = [token for token in name if not token[0].isdigit()]
    source = _joined(wanted)
    read = _joined([token for token in label if not token[0].isdigit()])
    if not wanted or abs(len(source) - len(read)) > len(wanted) + 1:
        return False
    if "rn" in read and "rn" not in source:
        read = read.replace("rn", "m")
    elif "rn" in source and "rn" not in read and "m" not in source:
        read = read.replace("m", "rn")
    ends = list(accumulate(map(len, wanted)))
    costs = [0.0] * len(wanted)
    alikes = _LOOK_ALIKES + _CAPITAL_LOOK_ALIKES if doubted else _LOOK_ALIKES
    alike_cost = LOOK_ALIKE_COST / 2 if doubted and len(source) >= LONG_NAME else LOOK_ALIKE_COST
    for edit in Levenshtein.editops(source, read):
        cost = DROPPED_LETTER_COST
        if edit.tag == "replace":
            pair = {source[edit.src_pos], read[edit.dest_pos]}
            cost = alike_cost if any(pair <= set(group) for group in alikes) else OTHER_LETTER_COST
        costs[min(bisect_right(ends, edit.src_pos), len(wanted) - 1)] += cost
    return all(cost <= _allowance(word, doubted) for word, cost in zip(wanted, costs, strict=True))


def _allowance(word: str, doubted: bool) -> float:
    if _ROMAN.fullmatch(word):
        return 0.0
    edits = next((edits for letters, edits in EDITS_ALLOWED if len(word) >= letters), 0.0)
    return edits + DROPPED_LETTER_COST * (doubted and len(word) >= LONG_WORD)
