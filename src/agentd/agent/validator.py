"""The Validator: the only part that can call a run a success. It sees only conditions and the screen."""

from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from agentd.agent.config.conditions import Condition
from agentd.agent.game import GameClosedError
from agentd.agent.judge import Judge
from agentd.agent.screens import settled
from agentd.agent.senses import Deadline, Senses
from agentd.agent.state import RunState
from agentd.perception.observation import Observation

# Two observations this far apart are two looks, and a game that crashes on the last click has done so.
_APART_S = 0.5
# A screen that never settles is as good as settled once the condition has held on it for this long.
_UNSETTLED_S = 2.0


class Answer(StrEnum):
    COMPLETE = "complete"
    FAILED = "failed"
    UNCERTAIN = "uncertain"


@dataclass(frozen=True)
class Judgement:
    answer: Answer
    reason: str


class Validator:
    def __init__(self, senses: Senses, judge: Judge, state: RunState) -> None:
        self._senses, self._judge, self._state = senses, judge, state

    async def validate(self, condition: Condition, seconds: float) -> Judgement:
        """Waits up to that long for the condition to hold on two settled observations."""
        try:
            return await self._watch(condition, Deadline(self._state, seconds))
        except GameClosedError:
            if not self._judge.holds(condition, None):
                raise GameClosedError(
                    f"The game closed before the task was done: {self._judge.unmet(condition, None)}."
                ) from None
            return Judgement(Answer.COMPLETE, f"{condition} holds")

    async def _watch(self, condition: Condition, deadline: Deadline) -> Judgement:
        first: Observation | None = None
        while True:
            now = await self._senses.look()
            truth = await self._senses.run(partial(self._judge.holds, condition, now))
            first = (first or now) if truth else None
            late = deadline.passed(now)
            if first:
                held = now.frame.time - first.frame.time
                if held >= (_APART_S if settled(first, now) else _UNSETTLED_S):
                    await self._senses.next_frame()  # the game must still be there
                    return Judgement(Answer.COMPLETE, f"{condition} holds")
            elif late:
                unmet = await self._senses.run(partial(self._judge.unmet, condition, now))
                return Judgement(Answer.UNCERTAIN if truth is None else Answer.FAILED, unmet)
