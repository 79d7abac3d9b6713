"""Words in recognised text, and the one notion of how OCR misreads them.

`key` is equal for texts that differ only in ways that a reading cannot be trusted with, as in Fullscreen
and FuII screen. `nearness` says how alike two texts are. `is_misreading` is stricter, for choosing what
to click: it weighs each wrong letter by how much it looks like the right one.
"""

import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

# A number keeps its separators, so that 100 is not found in 8,100.
# Scripts without spaces go by character.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_TIMES = re.compile(r"(?<=\d) ?× ?(?=\d)")
_SIGNED_WORD = re.compile(rf"(?<!\w)-\d+(?:[.,]\d+)*|{_WORD.pattern}")
_NEAR = 0.84
_SAME = 0.8

LOOK_ALIKE_COST = 0.5
DROPPED_LETTER_COST = 1.0
OTHER_LETTER_COST = 1.25
EDITS_ALLOWED = ((10, 2.0), (7, OTHER_LETTER_COST), (5, DROPPED_LETTER_COST), (3, LOOK_ALIKE_COST))
"""In a word of at least so many letters. Any more would turn Exit into Edit, or Store into Score."""
LONG_WORD = 7
"""It may have one more error, if recognition itself was not sure of it."""
LONG_NAME = 10
"""With so many letters to go by, look-alikes in a doubted reading count half."""

_LOOK_ALIKES = ("aeoc", "as", "od", "uv", "un", "vy", "hb", "hn", "ijtf", "gq", "mn", "mw", "mh", "rn", "rt")
_CAPITAL_LOOK_ALIKES = ("rp", "ef", "cg")
"""Only a decorative font confuses these, and recognition is then in doubt."""
_DIGITS_AS_LETTERS = str.maketrans("0158|", "oisbi")
_DIGIT_IN_WORD = re.compile(r"(?<!\d)[0158|](?=[^\W\d])|(?<=[^\W\d])[0158|](?!\d)")
_NUMBER_OF = re.compile(r"(?:\b(?:no|nr|num)\.|#) ?(?=of\b)", re.IGNORECASE)
_ROMAN = re.compile(r"[ivx]+")
_STROKES = str.maketrans("l", "i")


def words(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation."""
    return _WORD.findall(_TIMES.sub("x", unicodedata.normalize("NFKC", text).casefold()))


def tokenize(text: str) -> list[str]:
    """Its words without accents, and its numbers without commas."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f")
    return [word.replace(",", "") for word in words(_NUMBER_OF.sub("number ", bare))]


def joined(run: list[str]) -> str:
    """Recognition drops and adds spaces between letters, and many fonts draw I and l alike."""
    return "".join(f"<{word}>" if word[-1].isdigit() else word.translate(_STROKES) for word in run)


@lru_cache(maxsize=4096)  # every tick compares the same labels
def key(text: str) -> str:
    """Equal for texts that differ in case, spaces, punctuation, accents or I against l."""
    return joined(tokenize(text)) or "".join(text.split())


def numbers(text: str) -> list[str]:
    return _numbers(tokenize(text))


def nearness(a: str, b: str) -> float:
    """From 0 to 1, where 1 is the same `key`."""
    return fuzz.ratio(key(a), key(b)) / 100


def same_text(a: str, b: str) -> bool:
    """Alike but for a misread letter. Numbers must be equal."""
    if a == b:
        return True
    first, second = words(a), words(b)
    return _numbers(first) == _numbers(second) and _run_nearness(first, second) >= _SAME


def with_digits_as_letters(text: str) -> str:
    """Opti0ns as Options."""
    return _DIGIT_IN_WORD.sub(lambda digit: digit[0].translate(_DIGITS_AS_LETTERS), text)


def has_phrase(text: str, phrase: str) -> bool:
    """Whole words in any case, digits exact."""
    wanted = _signed(phrase)
    if not wanted:
        return bool(phrase.strip()) and phrase.strip() in text
    whole = joined(wanted)
    return any(joined(run) == whole for run in _runs(_signed(text), len(wanted) + 2))


def resembles_phrase(text: str, phrase: str) -> bool:
    """The phrase, or what a misreading of its letters could look like. For cautious checks."""
    if has_phrase(text, phrase):
        return True
    wanted = _signed(phrase)
    digits = _numbers(wanted)
    return any(
        _run_nearness(run, wanted) >= _NEAR and (not digits or _numbers(run) == digits)
        for run in _runs(_signed(text), len(wanted) + 2)
    )


def is_misreading(name: list[str], label: list[str], doubted: bool) -> bool:
    """Whether the label's tokens could be the name's. `doubted` means that recognition was not sure."""
    if _numbers(name) != _numbers(label):
        return False
    if _numerals(name) and _numerals(label) not in ("", _numerals(name)):
        return False
    wanted = [token for token in name if not token[0].isdigit()]
    source = joined(wanted)
    read = joined([token for token in label if not token[0].isdigit()])
    if not wanted or abs(len(source) - len(read)) > len(wanted) + 1:
        return False
    if "rn" in read and "rn" not in source:
        read = read.replace("rn", "m")
    elif "rn" in source and "rn" not in read and "m" not in source:
        read = read.replace("m", "rn")
    edits = Levenshtein.editops(source, read)
    if any(abs(op.src_end - op.src_start - op.dest_end + op.dest_start) > 1 for op in edits.as_opcodes()):
        return False  # a syllable makes another word: Aktivieren, Deaktivieren
    ends = list(accumulate(map(len, wanted)))
    costs = [0.0] * len(wanted)
    alikes = _LOOK_ALIKES + _CAPITAL_LOOK_ALIKES if doubted else _LOOK_ALIKES
    alike_cost = LOOK_ALIKE_COST / 2 if doubted and len(source) >= LONG_NAME else LOOK_ALIKE_COST
    for edit in edits:
        cost = DROPPED_LETTER_COST
        if edit.tag == "replace":
            pair = {source[edit.src_pos], read[edit.dest_pos]}
            cost = alike_cost if any(pair <= set(group) for group in alikes) else OTHER_LETTER_COST
        costs[min(bisect_right(ends, edit.src_pos), len(wanted) - 1)] += cost
    return all(cost <= _allowance(word, doubted) for word, cost in zip(wanted, costs, strict=True))


def is_numeral(token: str) -> bool:
    return bool(_ROMAN.fullmatch(token.translate(_STROKES)))


def _run_nearness(a: list[str], b: list[str]) -> float:
    return fuzz.ratio(joined(a), joined(b)) / 100


def _signed(text: str) -> list[str]:
    return _SIGNED_WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-"))


def _runs(found: list[str], longest: int) -> list[list[str]]:
    return [found[i:j] for i in range(len(found)) for j in range(i + 1, min(len(found), i + longest) + 1)]


def _numbers(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token[-1].isdigit()]


def _numerals(tokens: list[str]) -> str:
    return "".join(filter(is_numeral, tokens)).translate(_STROKES)


def _allowance(word: str, doubted: bool) -> float:
    if _ROMAN.fullmatch(word):
        return 0.0
    edits = next((edits for letters, edits in EDITS_ALLOWED if len(word) >= letters), 0.0)
    return edits + DROPPED_LETTER_COST * (doubted and len(word) >= LONG_WORD)
