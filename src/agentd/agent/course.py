"""Takes single steps of a task, and keeps the record of them."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import structlog

from agentd.agent.aiming import Aimer
from agentd.agent.config.conditions import Condition
from agentd.agent.config.intents import WAITS, Intent, Verb
from agentd.agent.config.tasks import STEP_TIMEOUT_S
from agentd.agent.deciding import Decider, Question
from agentd.agent.interrupts import Interrupts, Patience
from agentd.agent.judge import Truth
from agentd.agent.outcome import Cause, Finding, Verdict
from agentd.agent.places import PATH
from agentd.agent.readings import Readings
from agentd.agent.records import RunRecord
from agentd.agent.reflexes import Holding
from agentd.agent.scoring import Scorer
from agentd.agent.senses import InterruptionError, Senses
from agentd.agent.stepper import Attempt, Order, Stepper
from agentd.agent.validator import Answer, Validator
from agentd.perception.observation import Observation

log = structlog.get_logger()
T = TypeVar("T")

_MOST_RESENDS, _REMEMBERED_INTENTS = 3, 256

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
    decider: Decider
    interrupts: Interrupts
    holding: Holding
    readings: Readings
    _telling: set[Intent] = field(default_factory=set)
    """The intents that have been seen to leave a trace when they work."""

    async def handle_interrupts(self, number: int) -> bool:
        """Deals with the interrupts that are due, and says whether there were any.

        `attempt`, `validate` and `decide` do so by themselves. Raises InterruptFailedError.
        """
        return await self.interrupts.handle(number)

    async def attempt(self, number: int, order: Order, dry: bool = False) -> Attempt:
        """Takes the step up again after each interrupt. Input goes out again only if it was swallowed."""
        intent, patience, resends = order.step.intent, Patience(order.step.timeout_s, self.senses.clock), 0
        if intent and intent.verb is Verb.WAIT and not dry:
            await self.handle_interrupts(number)
        while (attempt := await self._try(number, order, dry)).interrupted:
            with patience.paused():
                await self.handle_interrupts(number)
            if attempt.claim is None:
                order = _rest_of(order, patience)
                continue
            await self.verify_again(number, attempt, patience.left)
            if resends >= _MOST_RESENDS or not await self._was_swallowed(order, attempt):
                return attempt
            patience, resends = Patience(order.step.timeout_s, self.senses.clock), resends + 1
        if attempt.finding.verdict is Verdict.CONFIRMED and len(self._telling) < _REMEMBERED_INTENTS:
            self._telling.add(attempt.intent)
        return attempt

    async def verify_again(self, number: int, attempt: Attempt, seconds: float) -> None:
        assert attempt.claim
        began, verify = time.perf_counter(), partial(self.stepper.verifier.verify, attempt.claim)
        attempt.finding = await self._between_interrupts(number, verify, seconds)
        await self._conclude(number, attempt, began, 0, again=True)

    async def decide(self, number: int, question: Question) -> Truth:
        if question.condition.reads_labels:
            await self.stepper.clear_view()
        return await self._between_interrupts(
            number, lambda seconds: self.decider.decide(replace(question, seconds=seconds)), question.seconds
        )

    async def validate(self, number: int, words: str, condition: Condition, seconds: float) -> Finding:
        log.info("step", step=number, intent=words)
        began = time.perf_counter()
        if any(not (leaf.file or leaf.window) for leaf in condition.leaves()):
            await self.stepper.clear_view()
        judgement = await self._between_interrupts(
            number, partial(self.validator.validate, condition), seconds
        )
        complete = judgement.answer is Answer.COMPLETE
        self.scorer.validated(complete)
        cause, is_proof = None if complete else Cause.PLAN, complete and not judgement.is_old
        finding = Finding(_VERDICTS[judgement.answer], judgement.reason, cause, specific=is_proof)
        await self._log("judgement", number, words, finding, began, answer=judgement.answer.value)
        return finding

    def skip(self, number: int, words: str, finding: Finding) -> None:
        log.info("step", step=number, intent=words)
        log.info("verdict", step=number, intent=words, **_fields(finding), seconds=0)

    @property
    def latest(self) -> Observation | None:
        return None if self.senses.closed else self.senses.observation

    async def _try(self, number: int, order: Order, dry: bool) -> Attempt:
        log.info("step", step=number, intent=str(order.step))
        began, grounding_s = time.perf_counter(), self.aimer.seconds
        with self.interrupts.heeded():
            attempt = await self.stepper.carry_out(order, dry)
        await self._conclude(number, attempt, began, self.aimer.seconds - grounding_s)
        return attempt

    async def _between_interrupts(
        self, number: int, watch: Callable[[float], Awaitable[T]], seconds: float
    ) -> T:
        patience = Patience(seconds, self.senses.clock)
        while True:
            try:
                with self.interrupts.heeded():
                    return await watch(seconds)
            except InterruptionError:
                with patience.paused():
                    await self.handle_interrupts(number)
                seconds = patience.left

    async def _was_swallowed(self, order: Order, attempt: Attempt) -> bool:
        """Whether the pop-up took the input. Where it may be the input's only effect, the task goes on."""
        claim, now = attempt.claim, self.latest
        if attempt.finding.verdict is not Verdict.REFUTED or not (claim and now):
            return False
        if await self.senses.run(partial(claim.baseline.effect, now)):
            return False
        stuck = order.then is not None and not await self.aimer.sees(order.then, now)
        if not (claim.expect or stuck or attempt.intent in self._telling):
            attempt.finding = Finding(Verdict.INCONCLUSIVE, "a pop-up was all that followed")
            return False
        attempt.final = order.manner.high_risk
        return not attempt.final

    async def _conclude(
        self, number: int, attempt: Attempt, began: float, grounding_s: float, again: bool = False
    ) -> None:
        if not (attempt.interrupted and not again) and not (
            attempt.grounding and attempt.grounding.path == PATH
        ):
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


def _rest_of(order: Order, patience: Patience) -> Order:
    """A wait goes on for the rest of its time. An action has not begun, and keeps all of its own."""
    step = order.step
    if step.intent is None or step.intent.verb not in WAITS:
        return replace(order, find_s=max(patience.left, min(order.find_s, STEP_TIMEOUT_S)))
    rest = {"intent": replace(step.intent, seconds=0), "timeout_s": patience.left}
    return replace(order, step=step.model_copy(update=rest), find_s=patience.left)


def _fields(finding: Finding) -> dict[str, str | None]:
    cause = finding.cause.value if finding.cause else None
    return {"verdict": finding.verdict.value, "reason": finding.reason, "cause": cause}
