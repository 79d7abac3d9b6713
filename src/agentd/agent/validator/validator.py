"""The Validator: the only part that can call a run a success. It sees only conditions and the screen."""

import contextlib
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Deadline, Observer
from agentd.agent.validator.proof import History
from agentd.config.conditions import Condition
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation
from agentd.perception.screens import settled
from agentd.run.state import RunState

# How long a condition must hold. Missing words may only be blinking, and a screen that has no labels
# or never settles may be a transition.
_SETTLED_S, _BLINK_S, _UNSETTLED_S = 0.5, 1.3, 3.0
_CRASH_S = 2.0
"""How long after the last input a crash still belongs to it."""


class Answer(StrEnum):
    COMPLETE = "complete"
    FAILED = "failed"
    UNCERTAIN = "uncertain"


@dataclass(frozen=True)
class Judgement:
    answer: Answer
    reason: str
    is_old: bool = False
    """The condition holds, but it did so before the run acted, and it never changed."""


class Validator:
    def __init__(
        self, observer: Observer, evaluator: ConditionEvaluator, state: RunState, history: History
    ) -> None:
        self._observer, self._evaluator, self._state, self._history = observer, evaluator, state, history

    async def validate(self, condition: Condition, seconds: float) -> Judgement:
        """Waits up to that long for the condition to hold on two settled observations."""
        try:
            return await self._watch(condition, Deadline(self._state, seconds))
        except GameClosedError:
            if not self._evaluator.holds(condition, None):
                raise GameClosedError(
                    f"The game closed before the task was done: {self._evaluator.unmet(condition, None)}."
                ) from None
            return Judgement(Answer.COMPLETE, f"{condition} holds")

    async def holds(self, condition: Condition, seen: Observation) -> bool:
        """On that one observation, which decides nothing."""
        return await self._observer.run(partial(self._evaluator.seems, condition, seen))

    async def is_news(self, condition: Condition, seen: Observation) -> bool:
        """Whether it has come to hold since the run began to act."""
        is_news = partial(self._history.is_news, condition, seen)
        return self._observer.has_acted and await self._observer.run(is_news)

    async def only_mentions(self, condition: Condition, seen: Observation) -> bool:
        return await self._observer.run(partial(self._history.only_mentions, condition, seen))

    async def held_at_start(self, condition: Condition) -> bool:
        return await self._observer.run(partial(self._history.held_at_start, condition))

    async def discount(self, condition: Condition, seen: Observation) -> None:
        """What shows there is no proof, nor will it be while it stays."""
        await self._observer.run(partial(self._history.discount, condition, seen, self._observer.has_acted))

    async def see_it_through(self) -> None:
        """Lets a crash on the last input happen, which ends the run, before success is declared."""
        with contextlib.suppress(GameClosedError):
            while (await self._observer.next_frame()).time < (self._observer.input_at or 0) + _CRASH_S:
                pass
            await self._observer.pass_gates()

    async def _watch(self, condition: Condition, deadline: Deadline) -> Judgement:
        first: Observation | None = None
        while True:
            now = await self._observer.look(self._evaluator.worded_areas(condition))
            await self._observer.check_interrupts(now)
            truth = await self._observer.run(partial(self._evaluator.holds, condition, now))
            first = (first or now) if truth else None
            late = deadline.passed(now)
            if first:
                held = now.frame.time - first.frame.time
                if held >= _time_to_hold(condition, first, now):
                    await self._observer.next_frame()  # the game must still be there
                    is_old = self._observer.has_acted and not await self.is_news(condition, now)
                    return Judgement(Answer.COMPLETE, f"{condition} holds", is_old)
            elif late:
                unmet = await self._observer.run(partial(self._evaluator.unmet, condition, now))
                return Judgement(Answer.UNCERTAIN if truth is None else Answer.FAILED, unmet)


def proves_nothing(condition: Condition) -> str:
    """For the user, where a run ends on an old condition."""
    return (
        f"{condition} holds, but it held from the start and never changed, so it proves nothing. "
        "Give a condition that only the task's result makes true."
    )


def _time_to_hold(condition: Condition, first: Observation, now: Observation) -> float:
    leaves = list(condition.leaves())
    if all(leaf.file or leaf.window for leaf in leaves):
        return _SETTLED_S
    absence = any(leaf.no_text for leaf in leaves)
    if not settled(first, now) or (absence and not now.labels):
        return _UNSETTLED_S
    return _BLINK_S if absence else _SETTLED_S
