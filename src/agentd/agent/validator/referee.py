"""The Validator's two ways of judging a goal: by the task's condition, or by a model."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import structlog

from agentd.agent.models.thread import StaleError
from agentd.agent.step.runner import StepRunner
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.agent.validator.validator import Answer
from agentd.config.conditions import Condition
from agentd.perception.observation import Observation
from agentd.perception.screens import settled
from agentd.run.outcome import Cause, Finding, Verdict

log = structlog.get_logger()

_PATIENCE_S, _LAST_PATIENCE_S, _SETTLED_S = 1.0, 2.5, 0.5
_VERDICTS = {
    Answer.COMPLETE: Verdict.CONFIRMED,
    Answer.FAILED: Verdict.REFUTED,
    Answer.UNCERTAIN: Verdict.INCONCLUSIVE,
}


class Referee(Protocol):
    @property
    def can_tell(self) -> bool:
        """Whether it could ever answer complete."""

    async def glance(self, number: int, seen: Observation, on_the_way: bool) -> Finding | None:
        """After each action: a finding only if the goal seems reached. It is `specific` if that is news.

        `on_the_way` says that the Policy has not done its part yet, so a mention proves nothing.
        """

    async def pass_over(self, seen: Observation) -> None:
        """What shows there cannot be the goal, since a part of that is still to do."""

    async def judge(self, number: int) -> Finding:
        """When the Policy rests, or the game has closed. The finding has a cause unless it is reached."""

    async def needs_no_second_look(self) -> bool:
        """Whether it can tell that a setting was kept from another screen than the setting's own."""

    def hint(self, finding: Finding) -> str:
        """What the Policy may hear of a refusal."""


@dataclass(frozen=True)
class ByCondition:
    condition: Condition
    course: StepRunner
    can_tell = True

    async def glance(self, number: int, seen: Observation, on_the_way: bool) -> Finding | None:
        validator = self.course.validator
        if not await validator.holds(self.condition, seen):
            return None
        if on_the_way and await validator.only_mentions(self.condition, seen):
            await self.pass_over(seen)
            return None
        if on_the_way and not await validator.is_news(self.condition, seen):
            return None
        finding = await self._validate(number, _PATIENCE_S)
        return None if finding.cause else finding

    async def pass_over(self, seen: Observation) -> None:
        await self.course.validator.discount(self.condition, seen)

    async def judge(self, number: int) -> Finding:
        return await self._validate(number, _LAST_PATIENCE_S)

    async def needs_no_second_look(self) -> bool:
        """Words are missing from any other screen, and those of the first screen are there in any case."""
        is_absence = all(leaf.no_text for leaf in self.condition.leaves())
        return not is_absence and not await self.course.validator.held_at_start(self.condition)

    def hint(self, finding: Finding) -> str:
        """Its reason quotes the condition, which the Policy could then aim at instead of the goal."""
        return "the Validator does not see it done"

    async def _validate(self, number: int, seconds: float) -> Finding:
        return await self.course.validate(number, f"done when {self.condition}", self.condition, seconds)


@dataclass(frozen=True)
class ByModel:
    goal: str
    course: StepRunner
    assessor: ModelValidator

    @property
    def can_tell(self) -> bool:
        return self.assessor.earned

    async def glance(self, number: int, seen: Observation, on_the_way: bool) -> Finding | None:
        while self.can_tell:
            with contextlib.suppress(StaleError):
                finding = await self._twice(number, seen)
                return None if finding.cause else finding
            seen = await self.course.observer.look()  # it may be the goal, which the next move would leave
        return None

    async def judge(self, number: int) -> Finding:
        if not self.can_tell:
            return Finding(Verdict.INCONCLUSIVE, self.assessor.refusal, Cause.PLAN)
        while True:
            with contextlib.suppress(StaleError):
                return await self._twice(number, await self.course.observer.look())

    async def _twice(self, number: int, seen: Observation) -> Finding:
        """A success must hold on two settled observations."""
        if (finding := await self._assess(number, seen)).cause:
            return finding
        await asyncio.sleep(_SETTLED_S)
        if not settled(seen, again := await self.course.observer.look()):
            return Finding(Verdict.INCONCLUSIVE, "the screen did not settle", Cause.GAME)
        return await self._assess(number, again)

    async def pass_over(self, seen: Observation) -> None:
        """The model is asked about the goal itself, and not about words."""

    async def needs_no_second_look(self) -> bool:
        return False

    def hint(self, finding: Finding) -> str:
        return finding.reason

    async def _assess(self, number: int, seen: Observation) -> Finding:
        began = time.perf_counter()
        found = await self.course.aimer.model_thread.about(
            seen, partial(self.assessor.assess, self.goal, seen)
        )
        verdict, cause = _VERDICTS[found.answer], None if found.answer is Answer.COMPLETE else Cause.PLAN
        log.info(
            "judgement",
            step=number,
            intent=f"done when {self.goal}",
            verdict=verdict.value,
            reason=found.reason,
            cause=cause.value if cause else None,
            seconds=round(time.perf_counter() - began, 3),
            answer=found.answer.value,
            confidence=round(found.confidence, 3),
            after=await self.course.record.view(seen),
        )
        return Finding(verdict, found.reason, cause, specific=cause is None)
