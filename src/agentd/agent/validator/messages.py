"""A message that shows for a moment after an input, such as "Game saved", and then goes by itself."""

from collections.abc import Iterable
from dataclasses import dataclass

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.config.conditions import Condition
from agentd.perception.geometry import Point
from agentd.perception.observation import Mark, Observation, Scene
from agentd.perception.screens import is_among
from agentd.perception.words import has_phrase, same_text

_MOST_LINES = 2
_AFTERMATH_S = 1.0
"""How long nothing else may come in its place."""
_TOOLTIP_PX = 48


@dataclass
class _Showing:
    began: float
    last: Observation
    ended: float | None = None


class Messages:
    """Follows the words of conditions over a run. Use it on the perception thread."""

    def __init__(self, evaluator: ConditionEvaluator) -> None:
        self._evaluator = evaluator
        self._showings: dict[Condition, _Showing] = {}

    def note(self, leaves: Iterable[Condition], seen: Observation) -> None:
        for leaf in leaves:
            showing = self._showings.get(leaf)
            if leaf.text and any(has_phrase(line, leaf.text) for line in self._evaluator.lines(leaf, seen)):
                began = showing.began if showing and showing.ended is None else seen.frame.time
                self._showings[leaf] = _Showing(began, seen)
            elif showing and _is_all_that_went(showing.last, seen):
                showing.ended = showing.ended or seen.frame.time
            elif showing:
                del self._showings[leaf]

    def passed(
        self, condition: Condition, now: Observation, input_began: tuple[float, Point | None]
    ) -> Observation | None:
        """The screen on which the condition held, if only a message about the last input has gone since."""
        gone = [leaf for leaf in condition.leaves() if self.is_passing(leaf, now, input_began)]
        ends = [self._showings[leaf].ended or now.frame.time for leaf in gone]
        if not gone or now.frame.time - max(ends) < _AFTERMATH_S:
            return None
        then, holds = self._showings[gone[0]].last, self._evaluator.holds
        lasting = (leaf for leaf in condition.leaves() if leaf not in gone and holds(leaf, then))
        return then if holds(condition, then) and all(holds(leaf, now) for leaf in lasting) else None

    def is_passing(self, leaf: Condition, now: Observation, input_began: tuple[float, Point | None]) -> bool:
        """What showed before the input is a hint, and what stood beside the pointer may be a tooltip."""
        showing, (began, point) = self._showings.get(leaf), input_began
        if showing is None or showing.ended is None or showing.began < began:
            return False
        lines = [mark for mark in _missing(showing.last, now) if _bears(leaf, mark)]
        return bool(lines) and not (point and any(m.box.grow(_TOOLTIP_PX).contains(point) for m in lines))


def _bears(leaf: Condition, mark: Mark) -> bool:
    return has_phrase(mark.text, leaf.text or "") or has_phrase(leaf.text or "", mark.text)


def _is_all_that_went(then: Observation, now: Observation) -> bool:
    """A screen that closes, or a value that changes back, is no message."""
    if now.scene is Scene.LOADING or then.frame.popups[: len(now.frame.popups)] != now.frame.popups:
        return False
    gone = _missing(then, now)
    is_replaced = any(
        mark.box.shared(old.box) and not is_among(mark, then.labels) for old in gone for mark in now.labels
    )
    return len(gone) <= _MOST_LINES and not is_replaced and not _missing(now, then)


def _missing(one: Observation, other: Observation) -> list[Mark]:
    """By their letters, since clocks and counters go on meanwhile."""

    def letters(mark: Mark) -> str:
        return "".join(filter(str.isalpha, mark.text))

    return [
        mark
        for mark in one.labels
        if len(letters(mark)) > 1 and not any(same_text(letters(mark), letters(o)) for o in other.labels)
    ]
