"""Takes one decision of the Policy to its result, around any interrupts, and records it."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import structlog

from agentd.actuation.guard import RefusedError
from agentd.agent.conditions.evaluator import Truth
from agentd.agent.observer import InterruptionError, Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.deciding import Branch, BranchDecider
from agentd.agent.step.interrupts import Interrupts, StepTime
from agentd.agent.step.places import PATH
from agentd.agent.step.revealing.lists import scroll_to
from agentd.agent.step.revealing.tooltips import name_icons
from agentd.agent.step.scoring import ArbiterFeedback
from agentd.agent.step.stepper import Stepper, StepRequest, StepResult
from agentd.agent.tick.reflexes import HeldKeys
from agentd.agent.validator.validator import Check, CheckResult, Glance, Validator
from agentd.agent.verification.verifier import Verifier
from agentd.config.conditions import Condition
from agentd.config.intents import MAX_SECONDS, WAITS, Intent, Verb
from agentd.config.tasks import STEP_TIMEOUT_S
from agentd.game.lifecycle import GameClosedError
from agentd.run.outcome import Cause, Finding, Verdict, log_verdict
from agentd.run.records import RunRecord
from agentd.run.stopwatch import Stopwatch

log = structlog.get_logger()
T = TypeVar("T")
Result = StepResult | CheckResult

_MOST_RESENDS = 3
_REMEMBERED_INTENTS = 256
_REVEAL_S = 30.0


@dataclass
class StepRunner:
    _observer: Observer
    _aimer: Aimer
    _stepper: Stepper
    _steer: Callable[[StepResult, bool], Awaitable[None]]
    _verifier: Verifier
    _validator: Validator
    _decider: BranchDecider
    _interrupts: Interrupts
    _held_keys: HeldKeys
    _feedback: ArbiterFeedback
    _record: RunRecord
    last: StepResult | None = None
    """The result of the latest step. The ladder's rungs go back to it."""
    _telling: set[Intent] = field(default_factory=set)
    """The intents that have had a visible effect in this run. If one has none later, it was swallowed."""

    async def take(self, request: StepRequest, dry: bool = False) -> StepResult:
        """Carries the step out, with any interrupts on the way. With `dry`, it only finds the target."""
        self._interrupts.step = request.number
        self._held_keys.keep(request.holding)
        try:
            result = await (self._reveal(request, dry) if request.reveals else self._persist(request, dry))
        except GameClosedError:
            if not request.may_close:
                raise
            result = StepResult(request, Finding(Verdict.INCONCLUSIVE, "the game closed"))
        if request.why:
            log.info("plan", text=f"{request.purpose}: {request.why}", purpose=request.purpose)
        # If a retry looked for another target and found none, the first attempt stays the last result.
        if result.claim or result.final or not (request.options.avoid or request.options.control):
            self.last = result
        self._validator.note_step(request.step, result.finding)
        return result

    async def verify_again(self, result: StepResult, seconds: float) -> StepResult:
        assert result.claim
        stopwatch, verify = Stopwatch(), partial(self._verifier.verify, result.claim)
        result.finding = await self._between_interrupts(verify, seconds)
        await self._conclude(result, stopwatch, again=True)
        self._validator.note_step(result.request.step, result.finding)
        return result

    async def judge(self, check: Check) -> CheckResult:
        validator, began = self._validator, time.perf_counter()
        self._interrupts.step = check.number
        self._held_keys.keep(check.holding)
        if not await validator.is_worth_judging(check):
            return CheckResult(check, Finding(Verdict.INCONCLUSIVE, "the goal does not show yet"))
        log.info("step", step=check.number, intent=validator.words_of(check))
        if validator.needs_the_screen(check):
            await self._stepper.clear_view()
        result = await self._between_interrupts(partial(validator.judge, check), check.seconds)
        finding = result.finding
        self._feedback.validated(finding.verdict is Verdict.CONFIRMED)
        after = await self._record.view(self._observer.observation)
        log_verdict(check.number, validator.words_of(check), finding, began, judged=True, after=after)
        is_last = check.condition is None and check.glance is not Glance.BEFORE_KEEPING
        if is_last and finding.verdict is Verdict.CONFIRMED:
            await validator.wait_out_a_crash()
        return replace(result, finding=replace(finding, cause=None)) if check.glance else result

    async def decide(self, number: int, branch: Branch) -> Truth:
        """The answer to an `if` or an `until`."""
        self._interrupts.step = number
        if branch.condition.reads_labels:
            await self._stepper.clear_view()
        return await self._between_interrupts(partial(self._decider.decide, branch), branch.seconds)

    async def why_unknown(self, condition: Condition) -> str:
        return await self._decider.why_unknown(condition)

    async def _persist(self, request: StepRequest, dry: bool) -> StepResult:
        """Takes the step up again after each interrupt. Input goes out again only if it was swallowed."""
        seconds = (
            MAX_SECONDS if request.intent.verb is Verb.STEER else request.step.timeout_s
        )  # it times itself
        step_time, resends = StepTime(seconds, self._observer.clock), 0
        if request.intent.verb is Verb.WAIT and not dry:
            await self._interrupts.handle()
        while (result := await self._try(request, dry)).interrupted:
            with step_time.paused():
                await self._interrupts.handle()
            self._held_keys.keep(request.holding)
            if result.claim is None:
                request = _rest_of(request, step_time)
                continue
            await self.verify_again(result, step_time.left)
            if resends >= _MOST_RESENDS or not await self._was_swallowed(result):
                return result
            step_time, resends = StepTime(request.step.timeout_s, self._observer.clock), resends + 1
        if result.finding.verdict is Verdict.CONFIRMED and len(self._telling) < _REMEMBERED_INTENTS:
            self._telling.add(request.intent)
        return result

    async def _try(self, request: StepRequest, dry: bool) -> StepResult:
        log.info("step", step=request.number, intent=str(request.intent))
        stopwatch = Stopwatch()
        self._aimer.allow_fetching(request.is_given)
        with stopwatch.running(), self._observer.interruptible(self._interrupts.any):
            carry_out = self._steered if request.intent.verb is Verb.STEER else self._stepper.carry_out
            result = await carry_out(request, dry)
        await self._conclude(result, stopwatch)
        return result

    async def _steered(self, request: StepRequest, dry: bool) -> StepResult:
        """Steering often lasts until the run ends, and is recorded then too."""
        result, stopwatch = StepResult(request), Stopwatch()
        try:
            await self._steer(result, dry)
        except (asyncio.CancelledError, GameClosedError):
            if result.after:
                result.finding = Finding(Verdict.INCONCLUSIVE, "it steered until it was broken off")
                await self._conclude(result, stopwatch)
            raise
        return result

    async def _reveal(self, request: StepRequest, dry: bool) -> StepResult:
        log.info("step", step=request.number, intent=str(request.intent))
        result, began = StepResult(request), time.perf_counter()
        search, found = scroll_to if request.intent.verb is Verb.SCROLL else name_icons, False
        with contextlib.suppress(RefusedError, TimeoutError):
            async with asyncio.timeout(_REVEAL_S):
                found = not dry and await search(request.intent.targets[0], self._observer, self._aimer)
        verdict = Verdict.CONFIRMED if found else Verdict.INCONCLUSIVE
        result.finding = Finding(verdict, "more has come into view" if found else "it brought nothing up")
        log_verdict(request.number, str(request.intent), result.finding, began)
        return result

    async def _between_interrupts(self, watch: Callable[[float], Awaitable[T]], seconds: float) -> T:
        step_time = StepTime(seconds, self._observer.clock)
        while True:
            try:
                with self._observer.interruptible(self._interrupts.any):
                    return await watch(seconds)
            except InterruptionError:
                with step_time.paused():
                    await self._interrupts.handle()
                seconds = step_time.left

    async def _was_swallowed(self, result: StepResult) -> bool:
        """Whether a pop-up took the input. It did not if the pop-up itself may be the input's effect."""
        request, claim, now = result.request, result.claim, self._observer.observation
        if result.finding.verdict is not Verdict.REFUTED or not (claim and now):
            return False
        if await self._observer.run(partial(claim.baseline.effect, now)):
            return False
        stuck = request.then is not None and not await self._aimer.sees(request.then, now)
        if not (claim.expect or stuck or request.intent in self._telling):
            result.finding = Finding(Verdict.INCONCLUSIVE, "a pop-up was all that followed")
            return False
        result.final = request.options.high_risk
        return not result.final

    async def _came_to_nothing(self, result: StepResult) -> bool:
        """A missing target or no effect, as against a refusal or a wrong effect."""
        claim, now = result.claim, self._observer.observation
        if result.final or result.finding.cause in (None, Cause.INPUT):
            return False
        if not (claim and claim.expect and now):
            return True
        return await self._observer.run(partial(claim.baseline.effect, now)) is None

    async def _conclude(self, result: StepResult, stopwatch: Stopwatch, again: bool = False) -> None:
        request, by_config = result.request, result.grounding and result.grounding.path == PATH
        await self._aimer.await_vote()
        if request.step.optional and await self._came_to_nothing(result):
            result.finding = Finding(Verdict.INCONCLUSIVE, f"it is optional, and {result.finding.reason}")
        if (again or not result.interrupted) and not by_config:
            await self._feedback.note(result)
        before = await self._record.view(result.before)
        after = await self._record.view(result.after or self._observer.observation)
        log_verdict(
            request.number,
            str(request.intent),
            result.finding,
            stopwatch.began,
            acted=result.claim is not None or result.after is not None,
            again=again,
            timings=stopwatch.read(),
            before=before,
            after=after,
        )
        refuted = result.claim and not result.claim.optional and result.finding.verdict is Verdict.REFUTED
        if refuted and request.intent.targets:
            self._aimer.forget(request.intent.targets[0])  # or the cache would offer the same point again


def _rest_of(request: StepRequest, step_time: StepTime) -> StepRequest:
    """The step as it goes on after an interrupt. A wait has only the rest of its time; an action has all."""
    if request.intent.verb not in WAITS:
        return replace(request, find_s=max(step_time.left, min(request.find_s, STEP_TIMEOUT_S)))
    rest = {"intent": replace(request.intent, seconds=0), "timeout_s": step_time.left}
    return replace(request, step=request.step.model_copy(update=rest), find_s=step_time.left)
