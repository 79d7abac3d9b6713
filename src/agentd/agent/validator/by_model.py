"""Judges a goal that has no `done_when` by asking a model about the screen."""

import asyncio
from dataclasses import dataclass
from functools import partial

from agentd.agent.models.thread import ModelThread, StaleError
from agentd.agent.observer import Observer
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation
from agentd.perception.screens import settled
from agentd.run.outcome import Cause, Finding, Verdict

_SETTLED_S = 0.5


@dataclass(frozen=True)
class ByModel:
    goal: str
    model: ModelValidator
    observer: Observer
    model_thread: ModelThread

    @property
    def can_tell(self) -> bool:
        return self.model.earned

    async def judge(self) -> Finding:
        """A success must hold on two settled observations."""
        if not self.can_tell:
            return Finding(Verdict.INCONCLUSIVE, self.model.refusal, Cause.PLAN)
        while True:
            try:
                if (finding := await self._assess(first := await self.observer.look())).cause:
                    return finding
                await asyncio.sleep(_SETTLED_S)
                if not settled(first, again := await self.observer.look()):
                    return Finding(Verdict.INCONCLUSIVE, "the screen did not settle", Cause.GAME)
                return await self._assess(again)
            except GameClosedError:
                return Finding(
                    Verdict.INCONCLUSIVE, "The game closed, and left no screen to judge.", Cause.GAME
                )
            except StaleError:
                continue  # the new screen may be the goal, which the next move would leave

    async def _assess(self, seen: Observation) -> Finding:
        found = await self.model_thread.about(seen, partial(self.model.assess, self.goal, seen))
        is_reached = found.verdict is Verdict.CONFIRMED
        return Finding(
            found.verdict, found.reason, None if is_reached else Cause.PLAN, is_reached, found.confidence
        )
