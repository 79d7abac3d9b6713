"""Whether a condition that holds is news. One that held from the start and never changed proves nothing."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from agentd.actuation.confirming import is_way_out
from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.validator.messages import Messages
from agentd.config.conditions import Condition
from agentd.perception.observation import Mark, Observation
from agentd.perception.screens import is_among, same_place, same_screen
from agentd.perception.words import has_phrase, same_text, words

_LAST_LOOKS = 3
"""The pointer may hide words on the very last one."""
_LAPSE_LOOKS = 2
"""A single reading may miss words that are there."""
_NOTICE_LABELS = 4
_DENYING = r"\b(not|\w+n t|cannot|nothing|never|failed to|unable to)"
_ADVISING = r"(^(tip|hint|did you know|try|remember|if you|to)|\byou (can|could|may|should))"
_AGE = re.compile(r"\d+(?=\W*\w+ ago\b)")
"""It changes by itself."""


@dataclass
class _Held:
    """One part of a condition that held when the run began to act."""

    on: Observation
    lapses: int = 0


class History:
    """Follows the task's conditions over a run. Use it on the perception thread."""

    def __init__(self, conditions: Iterable[Condition], evaluator: ConditionEvaluator) -> None:
        self._leaves = [leaf for condition in conditions for leaf in condition.leaves() if _can_be_old(leaf)]
        self._evaluator = evaluator
        self.messages = Messages(evaluator)
        self._first: deque[Observation] = deque(maxlen=_LAST_LOOKS)
        self._last_shown: dict[Condition, Observation] = {}
        self._held: dict[Condition, _Held] | None = None

    def follow(self, conditions: Iterable[Condition]) -> None:
        """Takes on more conditions during the run. One that held at its start has to lapse from now on."""
        leaves = {leaf: None for condition in conditions for leaf in condition.leaves() if _can_be_old(leaf)}
        new = [leaf for leaf in leaves if leaf not in self._leaves]
        self._leaves += new
        if self._held is not None:
            self._held |= self._holding_at_first(new)

    def note(self, seen: Observation, has_acted: bool) -> None:
        self.messages.note(self._leaves, seen)
        for leaf in self._leaves:
            if leaf.no_text and self._evaluator.holds(leaf, seen) is False:
                self._last_shown[leaf] = seen
        if not has_acted:
            self._first.append(seen)
            return
        for leaf, held in self._held_at_start().items():
            if held.lapses < _LAPSE_LOOKS:
                lapsed = self._evaluator.holds(leaf, replace(seen, skimmed=None)) is False
                lapsed = lapsed and not self._is_only_hidden(leaf, held.on, seen)
                held.lapses = held.lapses + 1 if lapsed else 0

    def discount(self, condition: Condition, seen: Observation, has_acted: bool) -> None:
        """Its words show on the way to the goal, so from here on they have to show anew."""
        for leaf in condition.leaves() if has_acted else ():
            if leaf.text and self._evaluator.seems(leaf, seen):
                self._held_at_start()[leaf] = _Held(seen)

    def holds_anywhere(self, condition: Condition) -> bool:
        """Whether it means something on any screen. Words are missing from most screens."""
        is_absence = all(leaf.no_text for leaf in condition.leaves())
        return not is_absence and not any(self._evaluator.seems(condition, seen) for seen in self._first)

    def is_news(self, condition: Condition, seen: Observation) -> bool:
        """For a condition that holds there, after the run has acted."""
        if parts := condition.all or condition.any:
            return any(self._evaluator.seems(part, seen) and self.is_news(part, seen) for part in parts)
        held = self._held_at_start().get(condition)
        if held is None or held.lapses >= _LAPSE_LOOKS:
            return True
        return condition.text is not None and self._shows_anew(condition, held.on, seen)

    def only_mentions(self, condition: Condition, seen: Observation) -> bool:
        """Whether it holds only by words inside a sentence, as in a tip."""
        if parts := condition.all or condition.any:
            mentions = (self.only_mentions(part, seen) for part in parts if self._evaluator.seems(part, seen))
            return any(mentions) if condition.all else all(mentions)
        phrase, lines = condition.text or "", self._lines(condition, seen)
        labels = [mark.text for mark in seen.labels if has_phrase(mark.text, phrase)]
        return bool(lines) and not any(_leads(phrase, text) for text in (*lines, *labels))

    def is_denied(self, condition: Condition, seen: Observation) -> bool:
        """Whether its words stand only after a negation, as "saved" does in "It could not be saved"."""
        return self._stands_only_after(rf"{_DENYING}( \w+){{0,2}}", condition, seen)

    def is_advice(self, condition: Condition, seen: Observation) -> bool:
        """Whether its words stand only in a line that tells the player what could be done."""
        return self._stands_only_after(rf"{_ADVISING}( \w+)*", condition, seen)

    def is_behind_a_notice(self, condition: Condition, seen: Observation) -> bool:
        """Whether its words are missing only since a message with one button has hidden their screen."""
        buttons = [mark.text for mark in seen.labels if mark.is_outlined]
        is_notice = len(seen.labels) <= _NOTICE_LABELS and len(buttons) == 1
        if not (is_notice and (is_way_out(buttons[0]) or words(buttons[0]) == ["ok"])):
            return False
        shown = [self._last_shown.get(leaf) for leaf in condition.leaves()]
        return all(then and not any(is_among(m, seen.labels) for m in then.labels) for then in shown)

    def _stands_only_after(self, pattern: str, condition: Condition, seen: Observation) -> bool:
        if parts := condition.all or condition.any:
            holding = (part for part in parts if self._evaluator.seems(part, seen))
            found = (self._stands_only_after(pattern, part, seen) for part in holding)
            return any(found) if condition.all else all(found)
        first = " ".join(words(condition.text or "")[:1])
        lines = [" ".join(words(line)) for line in self._lines(condition, seen)]
        return bool(lines) and all(re.search(rf"{pattern} {re.escape(first)}\b", line) for line in lines)

    def _is_only_hidden(self, leaf: Condition, then: Observation, now: Observation) -> bool:
        """A message that another screen hides has not changed. A heading or a button is its screen."""
        own = self._marks(leaf, then)
        rest = [mark for mark in then.labels if mark not in own]
        has_buttons = any(mark.is_outlined for mark in rest)
        is_message = bool(own) and all(
            mark.is_plain
            and not _is_at_the_top(mark, then)
            and (has_buttons or not has_phrase(leaf.text or "", mark.text))
            for mark in own
        )
        return is_message and sum(is_among(mark, now.labels) for mark in rest) <= len(rest) / 2

    def _held_at_start(self) -> dict[Condition, _Held]:
        if self._held is None:
            self._held = self._holding_at_first(self._leaves)
        return self._held

    def _holding_at_first(self, leaves: list[Condition]) -> dict[Condition, _Held]:
        looks = ((leaf, seen) for leaf in leaves for seen in self._first)
        return {leaf: _Held(seen) for leaf, seen in looks if self._evaluator.seems(leaf, seen)}

    def _lines(self, leaf: Condition, seen: Observation) -> list[str]:
        return [
            line for line in self._evaluator.lines(leaf, seen) if leaf.text and has_phrase(line, leaf.text)
        ]

    def _shows_anew(self, leaf: Condition, then: Observation, now: Observation) -> bool:
        """In a line that was not there, or as the heading of the screen that its button has opened."""
        old, new = (self._marks(leaf, seen) for seen in (then, now))
        if len(new) > len(old) > 0 or any(
            all(not same_text(_AGE.sub("", m.text), _AGE.sub("", o.text)) for o in old) for m in new if old
        ):
            return True
        headings = (
            m for m in new if _is_at_the_top(m, now) and not any(same_place(m, other) for other in old)
        )
        return any(headings) and not same_screen(then, now)

    def _marks(self, leaf: Condition, seen: Observation) -> list[Mark]:
        lines = self._lines(leaf, seen)
        return [
            m for m in seen.labels if has_phrase(m.text, leaf.text or "") and any(m.text in x for x in lines)
        ]


def _is_at_the_top(mark: Mark, seen: Observation) -> bool:
    return all(mark.box.y0 < other.box.y1 for other in seen.labels)


def _can_be_old(leaf: Condition) -> bool:
    """A file has its own record. A checkbox that is seen to be right is right, since whenever."""
    return not (leaf.file or leaf.window or leaf.checked or leaf.unchecked)


def _leads(phrase: str, text: str) -> bool:
    """Whether the text is those words, with at most a value after them."""
    wanted, shown = ([word for word in words(part) if not word[0].isdigit()] for part in (phrase, text))
    return len(shown) <= len(wanted) + 1 + (":" in text) and "".join(shown).startswith("".join(wanted)[:3])
