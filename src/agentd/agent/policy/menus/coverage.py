"""Which of a subgoal's words the clicks so far account for. None may be dropped in silence."""

import re
from collections.abc import Iterable, Sequence

from agentd.agent.policy.menus.graph import Place
from agentd.agent.policy.menus.relevance import Relevance, starts_play, terms
from agentd.agent.policy.menus.subgoals import GoalKind, Subgoal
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
_HOTKEY = re.compile(r"\(\s*(\w+\s?\+\s?\w+|f\d+|[^\W\d]|esc|enter|space)\s*\)", re.IGNORECASE)
_PRICE = re.compile(r"(\bfor |\(|- )\d+ ?\w+\)?", re.IGNORECASE)
_TRADES = ("buy", "sell", "purchase")


class Coverage:
    def __init__(self, subgoal: Subgoal, relevance: Relevance) -> None:
        self.subgoal, self._relevance = subgoal, relevance
        self.phrase = subgoal.subject or subgoal.value
        self.wanted = terms(self.phrase) or terms(subgoal.text)
        self.verb = next(iter(words(subgoal.text)), "")
        self.plays = subgoal.aim is GoalKind.DO and (starts_play(self.verb) or self.verb not in self.wanted)
        """It starts or picks something, as opposed to deleting, buying or quitting."""
        self.is_deed = subgoal.aim is GoalKind.DO and not self.plays
        self.restarts = relevance.means_the_same(self.verb, "restart")
        self.sorts = (_STORES - {self.verb} if self.is_deed and not self.restarts else _SORTS) | _SCREENS
        """They say what sort of thing is meant, and need not be on its label."""
        self.chosen: list[str] = []
        """The labels that were picked on the way, or that showed the wanted value already."""

    def missing(self, place: Place | None, *labels: str) -> tuple[str, ...]:
        """The words that neither the way to that place, nor a choice, nor one of these labels has had."""
        found = {
            word for label in self._had(place, labels) for word in self._relevance.shared(self.wanted, label)
        }
        return tuple(word for word in self.wanted if word not in found)

    def needed(self, place: Place | None, *labels: str) -> list[str]:
        return [word for word in self.missing(place, *labels) if word not in self.sorts]

    def dropped(self, place: Place | None, *labels: str) -> list[str]:
        """The missing words that matter.

        A label in other words may stand for the whole subgoal, but never for a number or a "with ...".
        """
        needed = self.needed(place, *labels)
        if self.plays:
            return [word for word in needed if not starts_play(word) or word == "new"]
        whole = " ".join(word for word in self.wanted if word not in self.sorts)
        is_named_otherwise = any(self._relevance.means_the_same(whole, x) for x in self._had(place, labels))
        if len(needed) < len(whole.split()) and not is_named_otherwise:
            return needed  # the screen uses the subgoal's own words, and these are not among them
        qualifier = _QUALIFIER.search(self.phrase.casefold())
        return [w for w in needed if w[0].isdigit() or (qualifier and w in words(qualifier[0]))]

    def quote(self, some: Sequence[str]) -> str:
        """The stretch of the subgoal that has these words."""
        said = words(self.subgoal.text)
        places = [said.index(word) for word in some if word in said] or [0, len(said)]
        return " ".join(said[min(places) : max(places) + 1])

    def extra(self, text: str, known: Iterable[str] = ()) -> list[str]:
        """The text's words that the subgoal does not have. "All" counts, and so does the A of Slot A."""
        text = _HOTKEY.sub("", _PRICE.sub("", text) if self.verb in _TRADES else text).strip()
        said, known, found = words(self.subgoal.text), {*known, *_FILLER}, words(text)
        numbers = [word for word in found if word.isdigit() and word in said]
        if numbers != sorted(numbers, key=said.index) and len({*numbers}) == len(numbers):
            return numbers  # slot 2 to slot 1 is not slot 1 to slot 2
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

    def _had(self, place: Place | None, labels: Sequence[str]) -> list[str]:
        way = [step.via.label for step in place.lineage() if step.via] if place else []
        return [*way, *self.chosen, *labels]

    def _is_just(self, word: str, said: str) -> bool:
        """A deed is final, so Alexia is no misreading of Alexa, and saves are more than a save."""
        is_plural = word.endswith("s") and stem(word) == stem(said)
        return self._relevance.means_the_same(word, said) and not is_plural
