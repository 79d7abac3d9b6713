"""Which of a subgoal's words the clicks so far account for. None may be dropped in silence."""

import re
from collections.abc import Iterable, Sequence

from agentd.agent.policy.menus.graph import Place
from agentd.agent.policy.menus.relevance import Relevance, starts_play, terms
from agentd.agent.policy.menus.subgoals import Aim, Subgoal
from agentd.grounding.ranking.meaning import stem
from agentd.perception.words import words

_SORTS = frozenset(("board", "level", "map", "campaign", "mission", "scenario", "track", "course", "world"))
_STORES = frozenset(("save", "saved", "file", "slot", "called", "named", "number"))
_SCREENS = frozenset(("settings", "options", "preferences"))
_FILLER = frozenset(
    ("a", "an", "the", "of", "to", "in", "on", "at", "my", "your", "this", "now", "game", "mode")
)
_QUALIFIER = re.compile(
    r"\b(?:with|and|but|as|on|in|at|for|from|using|against|after|before|if|when|while|until)\b.*|,.*"
)
_NOTE = re.compile(r"\(\s*(\S+|\d\S* \S+)\s*\)")
"""A hotkey, an abbreviation or a price."""


class Coverage:
    def __init__(self, subgoal: Subgoal, relevance: Relevance) -> None:
        self.subgoal, self._relevance = subgoal, relevance
        self.phrase = subgoal.subject or subgoal.value
        self.wanted = terms(self.phrase) or terms(subgoal.text)
        self.verb = next(iter(words(subgoal.text)), "")
        self.plays = subgoal.aim is Aim.DO and (starts_play(self.verb) or self.verb not in self.wanted)
        """It starts or picks something, as opposed to deleting, buying or quitting."""
        self.is_deed = subgoal.aim is Aim.DO and not self.plays
        self.sorts = (_STORES - {self.verb} if self.is_deed else _SORTS) | _SCREENS
        """They say what sort of thing is meant, and need not be on its label."""
        self.chosen: list[str] = []
        """The labels that were picked on the way, or that showed the wanted value already."""

    def missing(self, place: Place | None, *labels: str) -> tuple[str, ...]:
        """The words that neither the way to that place, nor a choice, nor one of these labels has had."""
        way = [step.via.label for step in place.lineage() if step.via] if place else []
        had = (*way, *self.chosen, *labels)
        found = {word for label in had for word in self._relevance.shared(self.wanted, label)}
        return tuple(word for word in self.wanted if word not in found)

    def needed(self, place: Place | None, *labels: str) -> list[str]:
        return [word for word in self.missing(place, *labels) if word not in self.sorts]

    def dropped(self, place: Place | None, *labels: str) -> list[str]:
        """The missing words that a label of like meaning cannot stand for: numbers, and "with ..."."""
        needed = self.needed(place, *labels)
        if self.plays:
            return [word for word in needed if not starts_play(word) or word == "new"]
        qualifier = _QUALIFIER.search(self.phrase.casefold())
        return [w for w in needed if w[0].isdigit() or (qualifier and w in words(qualifier[0]))]

    def quote(self, some: Sequence[str]) -> str:
        """The stretch of the subgoal that has these words."""
        said = words(self.subgoal.text)
        places = [said.index(word) for word in some if word in said] or [0, len(said)]
        return " ".join(said[min(places) : max(places) + 1])

    def extra(self, text: str, known: Iterable[str] = ()) -> list[str]:
        """The text's words that the subgoal does not have. "All" counts, and so does the A of Slot A."""
        said, known, found = words(self.subgoal.text), {*known, *_FILLER}, words(_NOTE.sub("", text))
        is_lettered = len(found) > 1 and len(found[-1]) == 1 and not self.subgoal.changes_setting
        own = [w for w in found if w not in known and (len(w) > 1 or not w.isascii() or w.isdigit())]
        own = [word for word in (*own, *found[-1:] * is_lettered) if word not in said]
        if text.endswith("+") and "+" not in self.subgoal.text and not self.subgoal.changes_setting:
            return ["+"]  # New Game+
        if self.is_deed:
            return [word for word in own if not any(self._is_just(word, other) for other in said)]
        shared = self._relevance.shared(own, f"{self.subgoal.subject} {self.subgoal.value}")
        return [word for word in own if word not in shared]

    def has_all_of(self, label: str) -> bool:
        """Whether the label says something that the subgoal says, and nothing else."""
        return bool(self._relevance.shared(self.wanted, label)) and not self.extra(label)

    def is_named_by(self, heading: str) -> bool:
        lacking = {*self.wanted} - self._relevance.shared(self.wanted, heading)
        return lacking <= self.sorts and self.has_all_of(heading)

    def _is_just(self, word: str, said: str) -> bool:
        """A deed is final, so Alexia is no misreading of Alexa, and saves are more than a save."""
        is_plural = word.endswith("s") and stem(word) == stem(said)
        return self._relevance.means_the_same(word, said) and not is_plural
