"""What a label says by itself, whatever the goal: that it leads to a screen, or that it does something."""

import re
from functools import cache, lru_cache
from importlib import resources

from agentd.actuation.hazards import is_hazard
from agentd.grounding.ranking.meaning import stem
from agentd.inference.embeddings import Embedder
from agentd.perception.rows.wording import is_misspelt
from agentd.perception.words import key, words

_SMALL_WORDS = frozenset(("a", "an", "the", "of", "to", "and", "let"))
_OPENERS = frozenset(("manage", "browse", "view", "configure", "customise", "customize"))
_EDITING = frozenset(("open", "show", "edit", "change", "adjust"))
_SETTINGS = frozenset(("settings", "options", "preferences"))
_PLACES = "places", "reading"
_LONG_WORD = re.compile(r"[^\W\d]{5,}")
_LONGEST_NAME = 4
_SHORTEST_PLURAL = 5
_NEAR_A_PLACE = 0.42
_REMEMBERED = 5000


@cache
def _listed(kind: str) -> tuple[str, ...]:
    text = resources.files(__package__).joinpath("places.txt").read_text("utf-8")
    return tuple(re.findall(rf"^{kind} = (.*(?:\n  .*)*)", text, re.MULTILINE)[0].split())


@cache
def _keys(*kinds: str) -> frozenset[str]:
    return frozenset(key(word) for kind in kinds for word in _listed(kind))


def is_deed(word: str) -> bool:
    """Whether it is known to be a word for doing something."""
    return key(word) in _keys("deeds") or stem(word) in _keys("deeds") or is_hazard(word)


@lru_cache(_REMEMBERED)
def respelt(label: str) -> str:
    """With the names of screens spelt rightly, where an ornate font has been misread."""

    def right(found: re.Match[str]) -> str:
        word = found[0].casefold()
        if key(word) in _keys(*_PLACES, "topics", "play") or is_deed(word):
            return found[0]
        names = (name for kind in _PLACES for name in _listed(kind) if name[0] == word[0])
        return next((name for name in names if is_misspelt(name, word)), found[0])

    return _LONG_WORD.sub(right, label)


def is_for_reading(label: str) -> bool:
    found = words(respelt(label))
    return any(key(word) in _keys("reading") for word in found) and _SETTINGS.isdisjoint(found)


def leads_into_play(label: str) -> bool:
    """Single Player, or Level Select. It is no New Game, which may end the game that is under way."""
    return (name := _name(label)) != [] and all(key(word) in _keys("play") for word in name)


class Places:
    """Tells the names of screens from everything else."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._is_collection = lru_cache(_REMEMBERED)(self._names_a_collection)

    def has(self, label: str, topics: frozenset[str] = frozenset(), guess: bool = True) -> bool:
        """`topics` are further words that may narrow a place down, as Parrot does in Parrot Options.

        With `guess`, a plural that is not listed may pass too.
        """
        name = [key(label)] if key(label) in _keys(*_PLACES) else _name(label)  # it may be read as "Audi o"
        if not 0 < len(name) <= _LONGEST_NAME or is_hazard(label) or any(map(is_deed, name)):
            return False
        if name[0] in _EDITING and name[-1] in _SETTINGS:  # as a tooltip puts it
            return self.has(" ".join(name[1:]), topics)
        if name[0] in _OPENERS:
            rest = " ".join(name[1:])
            return not rest or self.has(rest, topics) or (name[0] == "manage" and len(name) == 2)
        places = [key(word) in _keys(*_PLACES) or (guess and self._is_collection(word)) for word in name]
        known = [key(word) in _keys("topics") or word in topics for word in name]
        is_phrase = len(name) > 1 and all(known) and not topics.intersection(name)  # Hall of Fame
        is_phrase |= name[-1] in _SETTINGS and any(places[:-1])  # Audio / Zoom Options
        starts_well = name[0] not in ("play", "on") or len(name) > 2  # unlike Play Sounds
        return starts_well and (is_phrase or (any(places) and all(map(max, places, known))))

    def _names_a_collection(self, word: str) -> bool:
        """A command is never in the plural, whereas the name of a list mostly is."""
        if len(word) < _SHORTEST_PLURAL or not re.fullmatch(r"[a-z]+[^isu]s", word):
            return False
        vector = self._embedder.embed([word])[0]
        *places, deed = ((self._embedder.embed(_listed(kind)) @ vector).max() for kind in (*_PLACES, "deeds"))
        return bool(max(places) > max(deed, _NEAR_A_PLACE))


def _name(label: str) -> list[str]:
    """A symbol before the words is read as a stray letter. Slot 2 and Mission C are choices, not names."""
    found = words(respelt(label))
    kept = [word for word in found[:-1] if word not in _SMALL_WORDS and (len(word) > 1 or word.isdigit())]
    return kept + found[-1:]
