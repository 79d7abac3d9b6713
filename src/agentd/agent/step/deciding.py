"""Answers an `if` or an `until` from a screen that has caught up with the last action."""

import time
from dataclasses import dataclass
from functools import partial

from agentd.agent.conditions.evaluator import ConditionEvaluator, Truth
from agentd.agent.observer import Deadline, Observer
from agentd.config.conditions import Condition
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation, Scene
from agentd.perception.screens import likeness, settled

_SETTLED_S = 0.3
"""How long an answer must stay the same on a settled screen."""
_DOUBTFUL_S = 1.3
"""The same on a screen that has not settled, or where missing words may only be blinking."""
_BARE_S = 5.0
"""The same where something is missing from a screen with hardly a word, which may be a loading picture."""
_FEW_LABELS = 2
_SHARED_LABELS = 0.2


@dataclass(frozen=True)
class Branch:
    condition: Condition
    seconds: float
    """How long the answer may stay unknown or keep changing. Loading does not count."""
    old: Observation | None = None
    """The picture before the last action or round, which the game may still be showing."""
    lag_s: float = 0.0
    """For how long after the last input that picture is not believed."""


class BranchDecider:
    def __init__(self, observer: Observer, evaluator: ConditionEvaluator) -> None:
        self._observer, self._evaluator = observer, evaluator

    async def decide(self, branch: Branch, seconds: float) -> Truth:
        try:
            return await self._watch(branch, self._observer.deadline(seconds))
        except GameClosedError:
            return self._evaluator.holds(branch.condition, None)

    async def why_unknown(self, condition: Condition) -> str:
        observer = self._observer
        return await observer.run(partial(self._evaluator.why_unknown, condition, observer.observation))

    async def _watch(self, branch: Branch, deadline: Deadline) -> Truth:
        condition, run = branch.condition, self._observer.run
        old = await run(partial(self._evidence, condition, branch.old)) if branch.old else None
        first: tuple[Observation, Truth] | None = None
        async for now, late in self._observer.looks(deadline, self._evaluator.worded_areas(condition)):
            truth = await run(partial(self._evaluator.holds, condition, now))
            if first is None or truth != first[1] or first[0].scene is Scene.LOADING:
                first = now, truth
            lagging = time.perf_counter() < (self._observer.input_at or 0) + branch.lag_s
            if lagging and old == await run(partial(self._evidence, condition, now)):
                continue
            held = now.frame.time - first[0].frame.time
            if truth is not None and held >= _time_to_hold(branch, truth, first[0], now):
                return truth
            wavering = not held and deadline.elapsed > branch.seconds + _BARE_S
            if late and (truth is None or wavering):
                break
        return None

    def _evidence(self, condition: Condition, seen: Observation) -> list[object]:
        """The readings and words that the answer depends on, to compare with those of the old picture."""

        def of(leaf: Condition) -> object:
            if leaf.sensor:
                return self._evaluator.reading(leaf.sensor, seen)
            if phrase := leaf.text or leaf.no_text:
                return phrase, self._evaluator.lines(leaf, seen)
            return self._evaluator.holds(leaf, seen)

        return [of(leaf) for leaf in condition.leaves()]


def _time_to_hold(branch: Branch, truth: bool, first: Observation, now: Observation) -> float:
    leaves = list(branch.condition.leaves())
    if all(leaf.file or leaf.window for leaf in leaves):
        return _SETTLED_S
    if branch.old:
        bare = len(now.labels) <= _FEW_LABELS and likeness(branch.old.labels, now.labels) < _SHARED_LABELS
    else:
        bare = not now.labels and any(leaf.text or leaf.no_text for leaf in leaves)
    if bare and (not truth or branch.condition.is_of_absence):
        return max(_BARE_S, branch.seconds)
    blinking = truth and any(leaf.no_text for leaf in leaves)
    return _SETTLED_S if settled(first, now) and not blinking else _DOUBTFUL_S
