"""The loop: the Policy's next step, its verdict, and the ladder when it has failed."""

import time
from dataclasses import replace
from functools import partial

import structlog

from agentd.agent.config.intents import CLICKS, Intent, Verb
from agentd.agent.config.tasks import STEP_TIMEOUT_S, Step, Task
from agentd.agent.course import Course
from agentd.agent.evidence import Effect
from agentd.agent.ladder import Ladder, Rung
from agentd.agent.outcome import Cause, Ending, Finding, Outcome, Verdict
from agentd.agent.policy import StepPolicy
from agentd.agent.screens import Screens, same_screen
from agentd.agent.stepper import Attempt, Order

log = structlog.get_logger()

_SECOND_LOOK_S = 2.0
_BACK_PRESSES = 2
_BACK = Order(Step(intent=Intent(Verb.PRESS, text="back"), timeout_s=_SECOND_LOOK_S), _SECOND_LOOK_S)


class Loop:
    def __init__(self, task: Task, course: Course, has_back: bool, ready_by: float) -> None:
        """A game that was just started has until `ready_by` to show its first target."""
        self._task, self._course, self._ready_by = task, course, ready_by
        self._may_back_out = has_back and not task.strict
        self._ladder, self._screens = Ladder(), Screens()
        self._effects: dict[int, Effect] = {}
        self._last: Attempt | None = None
        self._furthest = 0
        self.policy = StepPolicy(task)
        self.steps_taken = 0

    async def play(self) -> Ending:
        while True:
            trouble = finding = await self._take_step()
            while finding.cause:
                rung = self._ladder.climb(self._usable_rungs())
                log.info(
                    "ladder",
                    step=self.policy.number,
                    rung=rung.value,
                    action=rung.label,
                    reason=trouble.reason,
                )
                if rung is Rung.STOP:
                    return self._give_up(trouble)
                if rung is Rung.WAIT:
                    finding = await self._look_again()
                    trouble = finding if finding.verdict is Verdict.REFUTED else trouble
                elif rung is Rung.GROUND_AGAIN:
                    finding = await self._ground_again(finding)
                elif await self._back_out():
                    break
            else:
                if self.policy.step is None:
                    return self._finish(finding)
                self._advance(finding)

    async def rehearse(self) -> Ending:
        """Finds the first action's target, and sends nothing."""
        while self.policy.step and not (
            self.policy.step.intent and self.policy.step.intent.verb is not Verb.WAIT
        ):
            self.policy.advance()
        if self.policy.step is None:
            return Ending(Outcome.DRY_RUN, "The task has no action.")
        attempt = await self._course.attempt(self.policy.number, self._order(self.policy.step), dry=True)
        if attempt.finding.cause:
            return self._give_up(attempt.finding)
        return Ending(Outcome.DRY_RUN, f"The first action would be: {self.policy.step}. Nothing was sent.")

    async def _take_step(self) -> Finding:
        step = self.policy.step
        self.steps_taken += step is not None
        if step is None or step.check:
            return await self._validate()
        effect = self._effects.get(self.policy.index)
        if effect and effect.remains(await self._course.senses.look()):  # a second click would undo a toggle
            return self._course.skip(
                self.policy.number, str(step), "it was done before, and its effect is still there"
            )
        attempt = await self._attempt(self._order(step))
        counts = attempt.claim and not attempt.claim.optional and not attempt.finding.cause
        if counts and self._ladder.is_stalled(attempt.finding.verdict is Verdict.INCONCLUSIVE):
            return Finding(Verdict.INCONCLUSIVE, "several actions in a row had no visible effect", Cause.GAME)
        return attempt.finding

    def _order(self, step: Step) -> Order:
        starting = self._ready_by - time.perf_counter() if self._last is None else 0
        return Order(step, max(step.timeout_s, starting), self.policy.coming_check)

    async def _attempt(self, order: Order) -> Attempt:
        attempt = await self._course.attempt(self.policy.number, order)
        if attempt.before and order.step is self.policy.step:
            self.policy.note_screen(self._screens.identify(attempt.before))
        if attempt.claim or not order.avoid:
            self._last = attempt
            await self._learn(attempt)
        return attempt

    async def _learn(self, attempt: Attempt) -> None:
        now = self._course.latest
        if now and attempt.claim and attempt.intent.verb in CLICKS:
            effect = await self._course.senses.run(partial(attempt.claim.baseline.effect, now))
            if effect and attempt.finding.verdict is Verdict.CONFIRMED:
                self._effects[self.policy.index] = effect

    async def _validate(self, seconds: float | None = None) -> Finding:
        number, step, goal = self.policy.number, self.policy.step, self._task.done_when
        if step and step.check:
            return await self._course.validate(number, str(step), step.check, seconds or step.timeout_s)
        if goal is None:
            return Finding(Verdict.CONFIRMED, "every check passed")
        patience = max(STEP_TIMEOUT_S, self._task.steps[-1].timeout_s)
        return await self._course.validate(number, f"done when {goal}", goal, seconds or patience)

    def _advance(self, finding: Finding) -> None:
        """Ground that was covered before a back-out is no progress, or the run could circle for ever."""
        self.policy.advance()
        known, now = len(self._screens), self._course.latest
        new_screen = now is not None and self._screens.identify(now) >= known
        if self.policy.index > self._furthest:
            self._furthest = self.policy.index
            if self._ladder.rung and (new_screen or finding.verdict is Verdict.CONFIRMED):
                self._ladder.progress()
                log.info("progress", step=self.policy.number)

    def _is_validating(self) -> bool:
        return self.policy.step is None or self.policy.step.check is not None

    def _usable_rungs(self) -> list[Rung]:
        last = self._last
        if last and last.final:
            return []
        aimed = last is not None and bool(last.intent.targets) and last.intent.verb is not Verb.WAIT_FOR
        may_aim = aimed and not (self._is_validating() and self._task.strict)
        return [Rung.WAIT] + [Rung.GROUND_AGAIN] * may_aim + [Rung.BACK_OUT] * self._may_back_out

    async def _look_again(self) -> Finding:
        """Never repeats an input: the game may only be slow."""
        step, last = self.policy.step, self._last
        if step is None or step.check or last is None:
            return await self._validate(_SECOND_LOOK_S)
        if last.claim is None:
            return (await self._attempt(replace(self._order(step), find_s=_SECOND_LOOK_S))).finding
        await self._course.verify_again(self.policy.number, last, _SECOND_LOOK_S)
        await self._learn(last)
        return last.finding

    async def _ground_again(self, trouble: Finding) -> Finding:
        """Reads the screen afresh, and looks for another target that fits the words."""
        last, step, senses = self._last, self.policy.step, self._course.senses
        assert last
        await senses.run(senses.perceiver.reset)
        failed = [last.grounding.box] if last.claim and last.grounding and last.grounding.box else []
        if failed and not (last.before and same_screen(last.before, await senses.look())):
            return trouble  # the words were meant for another screen
        if step and step.intent:
            attempt = await self._attempt(replace(self._order(step), find_s=_SECOND_LOOK_S / 2, avoid=failed))
            return attempt.finding if attempt is self._last else trouble
        if not failed:
            return trouble
        attempt = await self._attempt(Order(Step(intent=last.intent), _SECOND_LOOK_S / 2, avoid=failed))
        return await self._validate() if attempt.claim else trouble

    async def _back_out(self) -> bool:
        """Whether a screen was reached that a step began on."""
        start = await self._course.senses.look()
        repeatable = await self._left_no_trace()
        for _ in range(_BACK_PRESSES):
            await self._course.attempt(self.policy.number, _BACK)
            await self._course.stepper.clear_view()
            seen = await self._course.senses.look()
            screen = self._screens.identify(seen)
            index = self.policy.last_begun_on(screen)
            if same_screen(start, seen) and not (index == self.policy.index and repeatable):
                return False
            if index is not None and not self._ladder.is_circling(screen, index):
                self.policy.index = index
                return True
        return False

    async def _left_no_trace(self) -> bool:
        """Whether the failed step is safe to repeat on the same screen: its input was lost, or never sent."""
        last, now = self._last, self._course.latest
        if last is None or last.claim is None:
            return True
        if now is None or last.finding.verdict is not Verdict.REFUTED:
            return False
        return await self._course.senses.run(partial(last.claim.baseline.effect, now)) is None

    def _finish(self, finding: Finding) -> Ending:
        if self._task.done_when is None and not any(step.check for step in self._task.steps):
            return Ending(
                Outcome.UNVERIFIED,
                "The steps were carried out, but nothing says what success looks like. "
                "Give the task a done_when or a check, or pass --until-text.",
            )
        return Ending(Outcome.SUCCESS, finding.reason)

    def _give_up(self, trouble: Finding) -> Ending:
        step = self.policy.step
        where = f"Step {self.policy.number} ({step}) failed" if step else "The goal was not reached"
        unknown = self._is_validating() and trouble.verdict is Verdict.INCONCLUSIVE
        return Ending(
            Outcome.UNVERIFIED if unknown else Outcome.FAILED, f"{where}: {trouble.reason}", trouble.cause
        )
