"""Takes single steps of a task, and keeps the record of them."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import structlog

from agentd.agent.conditions.deciding import Decider, Question
from agentd.agent.conditions.evaluator import Truth
from agentd.agent.observer import InterruptionError, Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.interrupts import Interrupts, StepTime
from agentd.agent.step.places import PATH
from agentd.agent.step.scoring import ArbiterFeedback
from agentd.agent.step.stepper import Stepper, StepRequest, StepResult
from agentd.agent.tick.readings import Readings
from agentd.agent.tick.reflexes import HeldKeys
from agentd.agent.validator.validator import Answer, Validator
from agentd.config.conditions import Condition
from agentd.config.intents import WAITS, Intent, Verb
from agentd.config.tasks import STEP_TIMEOUT_S
from agentd.perception.observation import Observation
from agentd.run.outcome import Cause, Finding, Verdict
from agentd.run.records import RunRecord

log = structlog.get_logger()
T = TypeVar("T")

_MOST_RESENDS, _REMEMBERED_INTENTS = 3, 256

_VERDICTS = {
    Answer.COMPLETE: Verdict.CONFIRMED,
    Answer.FAILED: Verdict.REFUTED,
    Answer.UNCERTAIN: Verdict.INCONCLUSIVE,
}


@dataclass(frozen=True)
class StepRunner:
    observer: Observer
    aimer: Aimer
    stepper: Stepper
    validator: Validator
    scorer: ArbiterFeedback
    record: RunRecord
    decider: Decider
    interrupts: Interrupts
    holding: HeldKeys
    readings: Readings
    _telling: set[Intent] = field(default_factory=set)
    """The intents that have been seen to leave a trace when they work."""

    async def handle_interrupts(self, number: int) -> bool:
        """Deals with the interrupts that are due, and says whether there were any.

        `attempt`, `validate` and `decide` do so by themselves. Raises InterruptFailedError.
        """
        return await self.interrupts.handle(number)

    async def attempt(self, number: int, request: StepRequest, dry: bool = False) -> StepResult:
        """Takes the step up again after each interrupt. Input goes out again only if it was swallowed."""
        intent, patience, resends = (
            request.step.intent,
            StepTime(request.step.timeout_s, self.observer.clock),
            0,
        )
        if intent and intent.verb is Verb.WAIT and not dry:
            await self.handle_interrupts(number)
        while (attempt := await self._try(number, request, dry)).interrupted:
            with patience.paused():
                await self.handle_interrupts(number)
            if attempt.claim is None:
                request = _rest_of(request, patience)
                continue
            await self.verify_again(number, attempt, patience.left)
            if resends >= _MOST_RESENDS or not await self._was_swallowed(request, attempt):
                return attempt
            patience, resends = StepTime(request.step.timeout_s, self.observer.clock), resends + 1
        if attempt.finding.verdict is Verdict.CONFIRMED and len(self._telling) < _REMEMBERED_INTENTS:
            self._telling.add(attempt.intent)
        return attempt

    async def verify_again(self, number: int, attempt: StepResult, seconds: float) -> None:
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
        return None if self.observer.closed else self.observer.observation

    async def _try(self, number: int, request: StepRequest, dry: bool) -> StepResult:
        log.info("step", step=number, intent=str(request.step))
        began, grounding_s = time.perf_counter(), self.aimer.seconds
        with self.interrupts.heeded():
            attempt = await self.stepper.carry_out(request, dry)
        await self._conclude(number, attempt, began, self.aimer.seconds - grounding_s)
        return attempt

    async def _between_interrupts(
        self, number: int, watch: Callable[[float], Awaitable[T]], seconds: float
    ) -> T:
        patience = StepTime(seconds, self.observer.clock)
        while True:
            try:
                with self.interrupts.heeded():
                    return await watch(seconds)
            except InterruptionError:
                with patience.paused():
                    await self.handle_interrupts(number)
                seconds = patience.left

    async def _was_swallowed(self, request: StepRequest, attempt: StepResult) -> bool:
        """Whether the pop-up took the input. Where it may be the input's only effect, the task goes on."""
        claim, now = attempt.claim, self.latest
        if attempt.finding.verdict is not Verdict.REFUTED or not (claim and now):
            return False
        if await self.observer.run(partial(claim.baseline.effect, now)):
            return False
        stuck = request.then is not None and not await self.aimer.sees(request.then, now)
        if not (claim.expect or stuck or attempt.intent in self._telling):
            attempt.finding = Finding(Verdict.INCONCLUSIVE, "a pop-up was all that followed")
            return False
        attempt.final = request.options.high_risk
        return not attempt.final

    async def _conclude(
        self, number: int, attempt: StepResult, began: float, grounding_s: float, again: bool = False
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


def _rest_of(request: StepRequest, patience: StepTime) -> StepRequest:
    """A wait goes on for the rest of its time. An action has not begun, and keeps all of its own."""
    step = request.step
    if step.intent is None or step.intent.verb not in WAITS:
        return replace(request, find_s=max(patience.left, min(request.find_s, STEP_TIMEOUT_S)))
    rest = {"intent": replace(step.intent, seconds=0), "timeout_s": patience.left}
    return replace(request, step=step.model_copy(update=rest), find_s=patience.left)


def _fields(finding: Finding) -> dict[str, str | None]:
    cause = finding.cause.value if finding.cause else None
    return {"verdict": finding.verdict.value, "reason": finding.reason, "cause": cause}
