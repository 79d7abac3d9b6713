"""How near a label is to a subgoal: by the words they share, by meaning, and by what may lie behind it."""

from collections.abc import Collection
from functools import cache, lru_cache
from importlib import resources
from itertools import pairwise

from agentd.agent.policy.menus.labels import respelt
from agentd.grounding.ranking.meaning import Meaning
from agentd.grounding.ranking.vocabulary import FUNCTION_WORDS
from agentd.inference.embeddings import Embedder
from agentd.perception.words import key, nearness, words

_EMPTY = FUNCTION_WORDS | {
    *("game", "games", "menu", "screen", "dialog", "window", "page", "tab", "list", "mode", "button"),
    *("option", "setting", "entry", "being", "so", "when", "during", "while", "program", "application"),
}
_LIGHT_VERBS = frozenset(
    ("start", "play", "begin", "launch", "choose", "select", "pick", "make", "run", "enter", "go", "enable")
) | {"disable", "show", "use", "set", "allow", "change", "get", "edit", "adjust"}
_PLAY = frozenset(
    (
        "play",
        "start",
        "begin",
        "launch",
        "new",
        "continue",
        "tutorial",
        "campaign",
        "campaigns",
        "story",
        "race",
    )
) | {"resume", "single", "singleplayer"}
_MISREAD = 0.82
_MISREAD_LETTERS = 5
_COMPOUND_LETTERS = 6
_REMEMBERED = 20_000


def terms(text: str) -> tuple[str, ...]:
    """The words that tell it from others. A light verb counts only where there is nothing else."""
    found = list(dict.fromkeys(words(text)))
    # A last letter is a name, as in Slot A.
    telling = [word for word in found if word not in _EMPTY or (len(word) == 1 and word == found[-1])]
    return tuple([word for word in telling if word not in _LIGHT_VERBS] or telling or found)


@cache
def _signposts() -> list[tuple[list[str], list[str]]]:
    lines = resources.files(__package__).joinpath("signposts.txt").read_text("utf-8").splitlines()
    sides = (line.split(" = ") for line in lines if not line.startswith("#"))
    return [(labels.split(", "), topics.split(", ")) for labels, topics in sides]


def topics_behind(label: str) -> list[str]:
    """Empty for a label that is not known to lead anywhere."""
    found = words(label := respelt(label))
    if len(found) > 3:
        return []
    names = {" ".join(found), "".join(found), *terms(label)}  # it may be read as "Audi o"
    if not all(map(leads_to_settings, terms(label))):  # "Sound Settings" is about sound alone
        names -= {*_signposts()[0][0]}
    return [topic for labels, topics in _signposts() if names & {*labels} for topic in topics]


def leads_to_settings(label: str) -> bool:
    return len(words(label)) <= 3 and bool({*words(respelt(label))} & {*_signposts()[0][0]})


def starts_play(label: str) -> bool:
    return not _PLAY.isdisjoint(words(label))


class Relevance:
    def __init__(self, embedder: Embedder) -> None:
        self._meaning = Meaning(embedder)
        self.similarity = lru_cache(_REMEMBERED)(self._similarity)
        self.behind = lru_cache(_REMEMBERED)(self._behind)
        self._alike = lru_cache(_REMEMBERED)(self._is_alike)

    def shared(self, wanted: Collection[str], label: str) -> set[str]:
        """Those of the words that the label has, in some form or as a synonym."""
        shown = words(label)
        forms = [*shown, *map("".join, pairwise(shown))]  # "full screen" is "fullscreen"
        found = {word for word in wanted if any(self._alike(word, form) for form in forms)}
        pairs = (pair for pair in pairwise(wanted) if key("".join(pair)) in map(key, shown))
        return found.union(*pairs)

    def match(self, phrase: str, label: str) -> float:
        """1 where the label says just that. A word too many costs less than a word missing."""
        wanted, shown = terms(phrase), terms(label)
        if not wanted or not shown:
            return 0.0
        found = len(self.shared(wanted, label)) / len(wanted)
        return found * (0.75 + 0.25 * len(self.shared(shown, phrase)) / len(shown))

    def means_the_same(self, a: str, b: str) -> bool:
        """Whether the glossary has the two as labels for one thing."""
        return self._meaning.alike(a, b)

    def _is_alike(self, a: str, b: str) -> bool:
        if a[0].isdigit() or b[0].isdigit():
            return a == b
        misread = min(len(a), len(b)) >= _MISREAD_LETTERS and a[0] == b[0] and nearness(a, b) >= _MISREAD
        run_on = _COMPOUND_LETTERS <= len(a) <= len(b) - 3 and (b.startswith(a) or b.endswith(a))
        return misread or run_on or self._meaning.alike(a, b)

    def _similarity(self, phrase: str, label: str, glossed: bool = True) -> float:
        return self._meaning.similarities(phrase, [label], glossed)[0]

    def _behind(self, phrase: str, label: str) -> float:
        topics = topics_behind(label)
        if any(self.match(topic, phrase) >= 0.75 for topic in topics):
            return 1.0
        return max(self._meaning.similarities(phrase, topics, glossed=False), default=0.0)
