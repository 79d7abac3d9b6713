"""Finds a phrase in recognised text."""

import re
import unicodedata

from rapidfuzz import fuzz

# A number keeps its separators, so that 100 is not found in 8,100.
# Scripts without spaces go by character.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_TIMES = re.compile(r"(?<=\d) ?× ?(?=\d)")
_SIGNED_WORD = re.compile(rf"(?<!\w)-\d+(?:[.,]\d+)*|{_WORD.pattern}")
_NEAR = 84


def words(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation."""
    return _WORD.findall(_TIMES.sub("x", unicodedata.normalize("NFKC", text).casefold()))


def has_phrase(text: str, phrase: str) -> bool:
    """Whole words in any case, digits exact."""
    wanted = _signed(phrase)
    if not wanted:
        return bool(phrase.strip()) and phrase.strip() in text
    key = _key(wanted)
    return any(_key(run) == key for run in _runs(_signed(text), len(wanted) + 2))


def resembles_phrase(text: str, phrase: str) -> bool:
    """The phrase, or what a misreading of its letters could look like. For cautious checks."""
    if has_phrase(text, phrase):
        return True
    wanted = _signed(phrase)
    key, digits = _key(wanted), _numbers(wanted)
    return any(
        fuzz.ratio(_key(run), key) >= _NEAR and (not digits or _numbers(run) == digits)
        for run in _runs(_signed(text), len(wanted) + 2)
    )


def _signed(text: str) -> list[str]:
    return _SIGNED_WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-"))


def _runs(found: list[str], longest: int) -> list[list[str]]:
    return [found[i:j] for i in range(len(found)) for j in range(i + 1, min(len(found), i + longest) + 1)]


def _numbers(run: list[str]) -> list[str]:
    return [word for word in run if word[-1].isdigit()]


def _key(run: list[str]) -> str:
    # Recognition drops and adds spaces between letters, and many fonts draw I and l alike.
    return "".join(f"<{word}>" if word[-1].isdigit() else word.replace("l", "i") for word in run)
