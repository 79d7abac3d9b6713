"""Takes single steps of a task, and keeps the record of them."""

import time
from dataclasses import dataclass

import structlog

from agentd.agent.aiming import Aimer
from agentd.agent.config.conditions import Condition
from agentd.agent.outcome import Cause, Finding, Verdict
from agentd.agent.records import RunRecord
from agentd.agent.scoring import Scorer
from agentd.agent.senses import Senses
from agentd.agent.stepper import Attempt, Order, Stepper
from agentd.agent.validator import Answer, Validator
from agentd.perception.observation import Observation

log = structlog.get_logger()

_VERDICTS = {
    Answer.COMPLETE: Verdict.CONFIRMED,
    Answer.FAILED: Verdict.REFUTED,
    Answer.UNCERTAIN: Verdict.INCONCLUSIVE,
}


@dataclass(frozen=True)
class Course:
    senses: Senses
    aimer: Aimer
    stepper: Stepper
    validator: Validator
    scorer: Scorer
    record: RunRecord

    async def attempt(self, number: int, order: Order, dry: bool = False) -> Attempt:
        log.info("step", step=number, intent=str(order.step))
        began, grounding_s = time.perf_counter(), self.aimer.seconds
        attempt = await self.stepper.carry_out(order, dry)
        await self._conclude(number, attempt, began, self.aimer.seconds - grounding_s)
        return attempt

    async def verify_again(self, number: int, attempt: Attempt, seconds: float) -> None:
        assert attempt.claim
        began = time.perf_counter()
        attempt.finding = await self.stepper.verifier.verify(attempt.claim, seconds)
        await self._conclude(number, attempt, began, 0, again=True)

    async def validate(self, number: int, words: str, condition: Condition, seconds: float) -> Finding:
        log.info("step", step=number, intent=words)
        began = time.perf_counter()
        if any(not (leaf.file or leaf.window) for leaf in condition.leaves()):
            await self.stepper.clear_view()
        judgement = await self.validator.validate(condition, seconds)
        complete = judgement.answer is Answer.COMPLETE
        self.scorer.validated(complete)
        finding = Finding(_VERDICTS[judgement.answer], judgement.reason, None if complete else Cause.PLAN)
        await self._log("judgement", number, words, finding, began, answer=judgement.answer.value)
        return finding

    def skip(self, number: int, words: str, finding: Finding) -> None:
        log.info("step", step=number, intent=words)
        log.info("verdict", step=number, intent=words, **_fields(finding), seconds=0)

    @property
    def latest(self) -> Observation | None:
        return None if self.senses.closed else self.senses.observation

    async def _conclude(
        self, number: int, attempt: Attempt, began: float, grounding_s: float, again: bool = False
    ) -> None:
        await self.scorer.note(attempt)
        timings = {"perception": attempt.before.seconds if attempt.before else 0, "grounding": grounding_s}
        await self._log(
            "verdict",
            number,
            str(attempt.intent),
            attempt.finding,
            began,
            acted=attempt.claim is not None,
            again=again,
            timings={name: round(seconds, 4) for name, seconds in timings.items()},
            before=await self.record.view(attempt.before),
        )

    async def _log(
        self, event: str, number: int, words: str, finding: Finding, began: float, **more: object
    ) -> None:
        log.info(
            event,
            step=number,
            intent=words,
            **_fields(finding),
            seconds=round(time.perf_counter() - began, 3),
            **more,
            after=await self.record.view(self.latest),
        )


def _fields(finding: Finding) -> dict[str, str | None]:
    cause = finding.cause.value if finding.cause else None
    return {"verdict": finding.verdict.value, "reason": finding.reason, "cause": cause}
