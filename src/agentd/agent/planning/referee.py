"""The Validator's two ways of judging a goal: by the task's condition, or by a model."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import structlog

from agentd.agent.config.conditions import Condition
from agentd.agent.course import Course
from agentd.agent.outcome import Cause, Finding, Verdict
from agentd.agent.screens import settled
from agentd.agent.thinking import StaleError
from agentd.agent.validation.assessor import Assessor
from agentd.agent.validator import Answer
from agentd.inference.model import ModelCallError
from agentd.perception.observation import Observation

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

    async def glance(self, number: int, seen: Observation) -> Finding | None:
        """After each action: a finding only if the goal is reached."""

    async def judge(self, number: int) -> Finding:
        """When the Policy rests, or the game has closed. The finding has a cause unless it is reached."""

    async def is_only_words_on(self, seen: Observation) -> bool:
        """Whether a condition that asks for nothing but words holds there."""

    def hint(self, finding: Finding) -> str:
        """What the Policy may hear of a refusal."""


@dataclass(frozen=True)
class ByCondition:
    condition: Condition
    course: Course
    can_tell = True

    async def glance(self, number: int, seen: Observation) -> Finding | None:
        if not await self.course.validator.holds(self.condition, seen):
            return None
        finding = await self._validate(number, _PATIENCE_S)
        return None if finding.cause else finding

    async def judge(self, number: int) -> Finding:
        return await self._validate(number, _LAST_PATIENCE_S)

    async def is_only_words_on(self, seen: Observation) -> bool:
        holds = await self.course.validator.holds(self.condition, seen)
        return holds and all(leaf.text for leaf in self.condition.leaves())

    def hint(self, finding: Finding) -> str:
        """Its reason quotes the condition, which the Policy could then aim at instead of the goal."""
        return "the Validator does not see it done"

    async def _validate(self, number: int, seconds: float) -> Finding:
        return await self.course.validate(number, f"done when {self.condition}", self.condition, seconds)


@dataclass(frozen=True)
class ByModel:
    goal: str
    course: Course
    assessor: Assessor

    @property
    def can_tell(self) -> bool:
        return self.assessor.earned

    async def glance(self, number: int, seen: Observation) -> Finding | None:
        while self.can_tell:
            with contextlib.suppress(StaleError):
                finding = await self._twice(number, seen)
                return None if finding.cause else finding
            seen = await self.course.senses.look()  # it may be the goal, which the next move would leave
        return None

    async def judge(self, number: int) -> Finding:
        if not self.can_tell:
            return Finding(Verdict.INCONCLUSIVE, self.assessor.refusal, Cause.PLAN)
        while True:
            with contextlib.suppress(StaleError):
                return await self._twice(number, await self.course.senses.look())

    async def _twice(self, number: int, seen: Observation) -> Finding:
        """A success must hold on two settled observations."""
        try:
            if (finding := await self._assess(number, seen)).cause:
                return finding
            await asyncio.sleep(_SETTLED_S)
            if not settled(seen, again := await self.course.senses.look()):
                return Finding(Verdict.INCONCLUSIVE, "the screen did not settle", Cause.GAME)
            return await self._assess(number, again)
        except ModelCallError as error:
            return Finding(Verdict.INCONCLUSIVE, str(error), Cause.PLAN)

    async def is_only_words_on(self, seen: Observation) -> bool:
        return False

    def hint(self, finding: Finding) -> str:
        return finding.reason

    async def _assess(self, number: int, seen: Observation) -> Finding:
        began = time.perf_counter()
        found = await self.course.aimer.thinker.about(seen, partial(self.assessor.assess, self.goal, seen))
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
        return Finding(verdict, found.reason, cause)
