"""Takes the Policy's current step, and remembers what recovery needs to know of it."""

import time
from functools import partial

from agentd.agent.policy.scripted.cursor import StepPolicy
from agentd.agent.step.aiming import LocateOptions
from agentd.agent.step.runner import StepRunner
from agentd.agent.step.stepper import StepRequest, StepResult
from agentd.agent.verification.evidence import Effect
from agentd.config.game import Grounding
from agentd.config.intents import WAITS
from agentd.config.tasks import STEP_TIMEOUT_S, Task
from agentd.perception.screens import Screens, same_screen
from agentd.run.outcome import Finding, Verdict


class Follower:
    def __init__(
        self,
        task: Task,
        course: StepRunner,
        risks: Grounding,
        ready_by: float,
        interrupting: int | None = None,
    ) -> None:
        """A game that was just started has until `ready_by` to show its first target."""
        self.task, self.course, self._risks, self._ready_by = task, course, risks, ready_by
        self.policy, self.screens = StepPolicy(task, interrupting), Screens()
        self.is_interrupt = interrupting is not None
        self.active_seconds = 0.0
        """Spent on actions. Declared waits are left out, a long `timeout_s` among them."""
        self.last: StepResult | None = None
        self.last_request: StepRequest | None = None
        self._effects: dict[int, Effect | None] = {}
        """For each action that left the screen the same screen. None where its effect cannot be checked."""
        self._risked: set[int] = set()
        self._sent: set[int] = set()
        self._progress_before: float | None = None

    async def begin_round(self) -> None:
        """What the last round did says nothing about this one."""
        self.screens = Screens()
        for record in (self._effects, self._risked, self._sent):
            record.clear()
        if not self.is_interrupt:
            self._progress_before = await self.course.readings.read_progress()

    def request(self, find_s: float | None = None) -> StepRequest:
        step = self.policy.step
        assert step
        starting = self._ready_by - time.perf_counter() if self.course.observer.input_at is None else 0
        options = LocateOptions(high_risk=self._risks.is_high_risk(step))
        policy, find_s = self.policy, find_s or max(step.timeout_s, starting)
        return StepRequest(
            step, find_s, policy.coming_check, options, policy.is_repeating, policy.coming_target
        )

    async def may_replay_from(self, index: int) -> bool:
        """What a round trip did, such as a purchase with its receipt, cannot be seen from where it began.

        Nor can what a round has done so far, unless the progress sensor shows that it has not counted.
        """
        if self.policy.has_round_trip(index) or any(risked >= index for risked in self._risked):
            return False
        if not self.policy.is_repeating or not any(index <= sent < self.policy.index for sent in self._sent):
            return True
        before = self._progress_before
        return before is not None and before == await self.course.readings.read_progress()

    async def is_done_already(self) -> bool:
        """After a back-out, a second click would undo a toggle."""
        if self.policy.index not in self._effects:
            return False
        effect = self._effects[self.policy.index]
        return effect is None or effect.remains(await self.course.observer.look())

    async def skip(self) -> Finding:
        """Sends nothing, but the step's `expect` still has to hold."""
        step, verifier = self.policy.step, self.course.stepper.verifier
        assert step
        if step.expect:
            finding = await verifier.await_condition(step.expect, step.timeout_s)
        else:
            seen = self._effects[self.policy.index] is not None
            verdict = Verdict.CONFIRMED if seen else Verdict.INCONCLUSIVE
            finding = Finding(verdict, "it was done before the back-out")
        self.last = (
            StepResult(step.intent, finding, final=True) if step.intent and finding.cause else self.last
        )
        self.course.skip(self.policy.number, str(step), finding)
        return finding

    async def attempt(self, request: StepRequest) -> StepResult:
        began = self.course.observer.clock()
        attempt = await self.course.attempt(self.policy.number, request)
        if attempt.intent.verb not in WAITS:
            self.active_seconds += min(self.course.observer.clock() - began, STEP_TIMEOUT_S)
        if attempt.claim:
            self._sent.add(self.policy.index)
        if attempt.before and request.step is self.policy.step:
            self.policy.note_screen(self.screens.identify(attempt.before))
        if attempt.claim and request.options.high_risk:
            self._risked.add(self.policy.index)
        # A search for a stand-in that found none leaves the first attempt as the one to reason about.
        if attempt.claim or attempt.final or not (request.options.avoid or request.options.control):
            self.last, self.last_request = attempt, request
            await self._learn(attempt)
        return attempt

    async def verify_again(self, seconds: float) -> Finding:
        assert self.last
        await self.course.verify_again(self.policy.number, self.last, seconds)
        await self._learn(self.last)
        return self.last.finding

    async def validate(self, seconds: float | None = None) -> Finding:
        number, step, goal = self.policy.number, self.policy.step, self.task.done_when
        if seen := self.course.latest:
            self.policy.note_screen(self.screens.identify(seen))
        if step and step.check:
            return await self.course.validate(number, str(step), step.check, seconds or step.timeout_s)
        patience = max(STEP_TIMEOUT_S, self.task.steps[-1].timeout_s)
        finding = Finding(Verdict.CONFIRMED, "every check passed")
        if goal:
            finding = await self.course.validate(number, f"done when {goal}", goal, seconds or patience)
        if not finding.cause and not self.is_interrupt:
            await self.course.validator.see_it_through()
        return finding

    async def _learn(self, attempt: StepResult) -> None:
        now, claim, index = self.course.latest, attempt.claim, self.policy.index
        if now is None or claim is None or claim.optional:
            return
        refuted = attempt.finding.verdict is Verdict.REFUTED
        if refuted and attempt.intent.targets:
            self.course.aimer.forget(attempt.intent.targets[0])
        self._effects.pop(index, None)
        if same_screen(claim.baseline.unhovered, now):
            effect = await self.course.observer.run(partial(claim.baseline.effect, now))
            if effect or not refuted:
                self._effects[index] = effect
