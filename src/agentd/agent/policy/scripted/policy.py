"""The Policy that follows a task's written steps. It never replans, but it can back out and try again."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass

import structlog

from agentd.agent.observer import Observer
from agentd.agent.policy.decisions import Decision, Done, Stop
from agentd.agent.policy.scripted.backing_out import BackOut
from agentd.agent.policy.scripted.cursor import StepCursor
from agentd.agent.policy.scripted.rounds import Rounds
from agentd.agent.recovery.ladder import Ladder, Rung
from agentd.agent.recovery.rungs import SECOND_LOOK_S
from agentd.agent.step.aiming import LocateOptions
from agentd.agent.step.covers import Covers
from agentd.agent.step.runner import Result
from agentd.agent.step.stepper import StepRequest, StepResult
from agentd.agent.tick.reflexes import HeldKeys
from agentd.agent.validator.validator import Check
from agentd.config.game import Grounding
from agentd.config.tasks import STEP_TIMEOUT_S, Step, Task
from agentd.perception.observation import Observation
from agentd.run.outcome import Cause, Finding, Outcome, Verdict

log = structlog.get_logger()


@dataclass
class ScriptedPolicy:
    task: Task
    cursor: StepCursor
    rounds: Rounds
    back_out: BackOut
    ladder: Ladder
    observer: Observer
    held_keys: HeldKeys
    covers: Covers
    risks: Grounding
    ready_by: float
    """A game that was just started has until then to show its first target."""
    is_dry: bool
    steps_taken: int = 0
    needs_a_settled_screen = False
    aftermath = ""
    _end: Done | Stop | None = None
    _furthest: int = 0

    @property
    def current(self) -> tuple[int, str] | None:
        return (self.cursor.number, str(self.cursor.step)) if self.cursor.step else None

    @property
    def aim(self) -> str:
        if step := self.cursor.step:
            return (
                f"step {self.cursor.number} ({step}){f', which expects {step.expect}' if step.expect else ''}"
            )
        return str(self.task.done_when or "")

    async def decide(self, seen: Observation | None) -> Decision:
        cursor = self.cursor
        while self._end is None and (step := await self._reach_a_step()):
            if self.is_dry and step.check:
                self._leave_step()
                continue
            self.steps_taken += 1
            self.held_keys.keep(() if self.is_dry else cursor.held_keys)
            if step.check:
                return Check(cursor.number, step.timeout_s, step.check, holding=cursor.held_keys)
            if (finding := await self.back_out.skip_if_done()) is None:
                self.rounds.begin_step()
                return self._request(step)
            if finding.cause:
                self.ladder.climb((), cursor.number, finding.reason)
            self._go_on(finding)
        if self._end is None and self.task.done_when and not self.is_dry:
            return Check(cursor.number, max(STEP_TIMEOUT_S, self.task.steps[-1].timeout_s))
        return self._end or (Stop(Outcome.UNVERIFIED, "") if cursor.is_interrupt else Done())

    async def record(self, result: Result) -> None:
        if isinstance(result, StepResult):
            self.rounds.end_step(result)
            await self.back_out.note(result)
        elif seen := self.observer.observation:
            self.back_out.note_screen(seen)
        self._go_on(result.finding)

    def allowed_rungs(self, result: Result) -> Collection[Rung]:
        may_back_out = not self.task.strict and self.back_out.is_possible()
        return [Rung.WAIT, Rung.GROUND_AGAIN, Rung.REVEAL, *[Rung.BACK_OUT] * may_back_out]

    async def take_rung(self, rung: Rung, result: Result) -> bool:
        return rung is Rung.BACK_OUT and await self.back_out.take(result)

    def _request(self, step: Step) -> StepRequest:
        cursor = self.cursor
        starting = self.ready_by - time.perf_counter() if self.observer.input_at is None else 0
        return StepRequest(
            cursor.number,
            step,
            find_s=max(step.timeout_s, starting),
            goal=cursor.coming_check,
            options=LocateOptions(high_risk=self.risks.is_high_risk(step)),
            repeated=cursor.is_repeating,
            then=cursor.coming_target,
            holding=() if self.is_dry else cursor.held_keys,
        )

    async def _reach_a_step(self) -> Step | None:
        """Moves through `if`, `repeat` and `until` to the next intent or check that is to be taken."""
        cursor = self.cursor
        while self._end is None and (step := cursor.step):
            if group := cursor.between_rounds:
                if not await self.rounds.goes_on(group):
                    self._leave_step()
                elif not step.repeats or await self._begin_round():
                    cursor.begin_round()
            elif not await self.rounds.admits(step):
                self._leave_step()
            elif step.steps:
                cursor.open_group()
            else:
                return step
        return None

    async def _begin_round(self) -> bool:
        """False where the rounds have stalled, which ends the run."""
        await asyncio.sleep(0)  # a round may have nothing else to wait for
        while stall := await self.rounds.begin():
            if self.ladder.climb([Rung.WAIT], self.cursor.number, stall) is Rung.STOP:
                self._go_on(Finding(Verdict.REFUTED, stall, Cause.GAME))
                return False
            await asyncio.sleep(SECOND_LOOK_S)
        self.back_out.begin_round()
        return True

    def _go_on(self, finding: Finding) -> None:
        """Ground that was covered before a back-out is no progress, or the run could circle for ever."""
        if finding.cause or self.cursor.step is None:
            self._end = self._give_up(finding) if finding.cause else Done()
            return
        is_new_screen = self.back_out.is_new_screen(self.observer.observation)
        is_further = self.cursor.index >= self._furthest
        self._furthest = max(self._furthest, self.cursor.index + 1)
        self._leave_step()
        if is_further and (is_new_screen or finding.verdict is Verdict.CONFIRMED):
            self.ladder.progress()

    def _leave_step(self) -> None:
        group = self.cursor.advance()
        while group and self.is_dry:  # one round has shown all that a group would do
            group = self.cursor.advance()
        self.held_keys.keep(
            [key for group in self.cursor.groups for key in group.step.holding if not self.is_dry]
        )
        if group and group.step.repeats:
            self.rounds.note_finished(group)
            self.ladder.progress()
            self.ladder.begin_anew()
            self._furthest = group.index

    def _give_up(self, trouble: Finding) -> Stop:
        cursor = self.cursor
        step, groups = cursor.step, [group for group in cursor.groups if group.step.repeats]
        where = f"Step {cursor.number} ({step}) failed" if step else "The goal was not reached"
        where += f" in round {groups[-1].rounds + 1}" if groups else ""
        covered = " (another window covers part of the game)" if self.covers.present() else ""
        reason = trouble.reason if cursor.is_interrupt else f"{where}: {trouble.reason}{covered}"
        is_unknown = cursor.is_validating and trouble.verdict is Verdict.INCONCLUSIVE
        return Stop(Outcome.UNVERIFIED if is_unknown else Outcome.FAILED, reason, trouble.cause)
