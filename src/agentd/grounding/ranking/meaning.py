"""How close in meaning a description is to each label, and when being close is not enough."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

from agentd.grounding.grammar import plain
from agentd.grounding.ranking import vocabulary
from agentd.inference.embeddings import Embedder
from agentd.perception.words import key, numbers, words

MAX_CHARACTERS = 120
GLOSS_WEIGHT = 0.9
WORD_GLOSS_WEIGHT = 0.8
"""For what the glossary says of one word in a short label."""
MAX_GLOSSED_WORDS = 3
MAX_TERSE_WORDS = 4
MAX_BARE_WORDS = 2


@dataclass(frozen=True)
class Sense:
    labels: tuple[str, ...]
    uses: tuple[str, ...]


def read_glossary() -> dict[str, set[Sense]]:
    """By a label's key."""
    glossary = defaultdict(set)
    for line in resources.files(__package__).joinpath("glossary.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            sense = Sense(*(tuple(re.split(r"\s*,\s*", side.strip())) for side in line.split("=")))
            for label in sense.labels:
                glossary[key(label)].add(sense)
    return dict(glossary)


def is_terse(phrase: str) -> bool:
    """It could be a label that was typed without its capitals."""
    found = words(phrase)
    return len(found) <= MAX_TERSE_WORDS and vocabulary.PERSONAL_WORDS.isdisjoint(found)


class Meaning:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._glossary = read_glossary()

    def similarities(self, phrase: str, labels: Sequence[str], glossed: bool = True) -> list[float]:
        """At most 1. A common label is also compared by what the glossary says that it does."""
        wordings = [{**(self._glosses(label) if glossed else {}), label: 1.0} for label in labels]
        texts = list(dict.fromkeys((phrase, *(text for group in wordings for text in group))))
        vectors = self._embedder.embed([plain(text, MAX_CHARACTERS) for text in texts])
        close = dict(zip(texts, (vectors @ vectors[0]).tolist(), strict=True))
        return [max(weight * close[text] for text, weight in group.items()) for group in wordings]

    def shares_verb(self, phrase: str, label: str) -> bool:
        """Embeddings dwell on the nouns, and put "erase the saved game" nearer to Load than to Delete."""
        verb, shown = words(phrase)[:1], words(label)
        return len(shown) == 1 and bool(_content(set(verb))) and self.alike(verb[0], shown[0])

    def differs(self, phrase: str, label: str, shortened: bool = False) -> bool:
        """Embeddings put "save game" beside "Load Game", and "level 2" beside "Level 3".

        The fewer the words, the likelier that they are a label, and the less may be unlike it.
        A `shortened` phrase may leave out some of the label's words.
        """
        if _contradicts(phrase, label):
            return True
        wanted, shown = set(words(phrase)), set(words(label))
        senses = self._senses(
            " ".join(word for word in words(phrase) if word not in vocabulary.PERSONAL_WORDS)
        )
        if senses & self._senses(label) or (
            phrase.islower() and any(phrase in s.uses for s in self._senses(label))
        ):
            return False
        unexplained, extra = self._unshared(wanted, shown), self._unshared(shown, wanted)
        if extra and not (unexplained or shortened or _is_vague(phrase)):
            return True  # the label does that and more, or does something else to it
        if len(wanted) == 1 or (len(wanted) <= MAX_BARE_WORDS and is_terse(phrase)):
            return bool(unexplained) or not _content(wanted) or (bool(extra) and not shortened)
        is_a_piece = shown < wanted and words(phrase)[0] not in shown  # "player" of "Kick this player"
        if senses or (phrase[:1].isupper() and (is_a_piece or _one_word_apart(phrase, label))):
            return bool(unexplained)
        shares_word = bool({*map(stem, _content(wanted))} & {*map(stem, shown)}) or "game" in wanted & shown
        return is_terse(phrase) and shares_word and bool(unexplained)

    def _unshared(self, these: set[str], those: set[str]) -> set[str]:
        """The words that count, and for which the others have neither a form nor a synonym."""
        return {word for word in _content(these) if not any(self.alike(word, other) for other in those)}

    def alike(self, a: str, b: str) -> bool:
        return stem(a) == stem(b) or bool(self._senses(a) & self._senses(b))

    def _senses(self, label: str) -> set[Sense]:
        return self._glossary.get(key(label), set())

    def _glosses(self, label: str) -> dict[str, float]:
        senses, weight = self._senses(label), GLOSS_WEIGHT
        parts = [word for word in words(label) if word.isalpha()]
        if not senses and len(parts) <= MAX_GLOSSED_WORDS:
            senses, weight = {sense for word in parts for sense in self._senses(word)}, WORD_GLOSS_WEIGHT
        return {text: weight for sense in senses for text in (*sense.labels, *sense.uses)}


def _contradicts(phrase: str, label: str) -> bool:
    wanted, shown = set(words(phrase)), set(words(label))
    # As the last word, "no" is an answer or a setting's value.
    if vocabulary.NEGATIONS & set(words(label)[:-1]) and not vocabulary.NEGATIONS & wanted:
        return True
    if numbers(label) and not set(numbers(phrase)) <= set(numbers(label)):
        return True
    return any(
        len(pair & wanted) == len(pair & shown) == 1 and not pair & wanted & shown
        for pair in vocabulary.OPPOSITES
    )


def _is_vague(phrase: str) -> bool:
    """It gives a topic rather than a deed: "change the resolution"."""
    return not vocabulary.VAGUE_WORDS.isdisjoint(words(phrase)[:1])


def _one_word_apart(phrase: str, label: str) -> bool:
    wanted, shown = words(phrase), words(label)
    return len(wanted) == len(shown) and sum(a != b for a, b in zip(wanted, shown, strict=True)) == 1


def _content(found: set[str]) -> set[str]:
    return found - vocabulary.FUNCTION_WORDS - vocabulary.VAGUE_WORDS


def stem(word: str) -> str:
    return key(re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word))
