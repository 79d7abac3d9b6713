"""Answers a task's `if`, `repeat` and `until`, and notices rounds that get nowhere."""

import time

import structlog

from agentd.agent.observer import Observer
from agentd.agent.policy.scripted.cursor import Group, StepCursor
from agentd.agent.step.deciding import Branch
from agentd.agent.step.runner import StepRunner
from agentd.agent.step.stepper import StepResult
from agentd.agent.tick.readings import Readings
from agentd.config.intents import WAITS
from agentd.config.tasks import STEP_TIMEOUT_S, Step
from agentd.run.outcome import Finding, Verdict, log_verdict

log = structlog.get_logger()

_LAG_S = 2.0
"""How long a game may go on showing the old picture, unless the step's `timeout_s` says otherwise."""
_UNKNOWN_IF_S = 1.5
_FEWEST_IDLE_ROUNDS = 3


class Rounds:
    def __init__(
        self, cursor: StepCursor, runner: StepRunner, observer: Observer, readings: Readings, stall_s: float
    ) -> None:
        self._cursor, self._runner, self._observer = cursor, runner, observer
        self._readings, self._stall_s = readings, stall_s
        self._rose_at, self._step_began = readings.progress.rose_at, 0.0
        self._idle_rounds, self._idle_s = 0, 0.0
        """Since the progress sensor last rose. Declared waits do not count."""
        self._progress_before: float | None = None

    def begin_step(self) -> None:
        self._step_began = self._observer.clock()

    def end_step(self, result: StepResult) -> None:
        if result.intent.verb not in WAITS:
            self._idle_s += min(self._observer.clock() - self._step_began, STEP_TIMEOUT_S)

    async def admits(self, step: Step) -> bool:
        """Whether the step's `if` lets it be taken."""
        if step.only_if is None:
            return True
        last, number, began = self._runner.last, self._cursor.number, time.perf_counter()
        old = last.before if last and last.claim else None
        branch = Branch(step.only_if, _own_time(step) or _UNKNOWN_IF_S, old, _own_time(step) or _LAG_S)
        if not (truth := await self._runner.decide(number, branch)):
            why = f"skipped, as {step.only_if} is {'false' if truth is False else 'unknown'}"
            why += "" if truth is False else await self._runner.why_unknown(step.only_if)
            log.info("step", step=number, intent=str(step))
            log_verdict(number, str(step), Finding(Verdict.INCONCLUSIVE, why), began)
        return bool(truth)

    async def goes_on(self, group: Group) -> bool:
        """Whether another round is to be played."""
        step, number = group.step, self._cursor.number
        if not step.repeats:
            return not group.rounds
        if not group.rounds:
            log.info("step", step=number, intent=str(step))
            self._idle_rounds, self._idle_s = 0, 0
        played = f"{group.rounds} round{'' if group.rounds == 1 else 's'}"
        reason = f"{played} played" if group.rounds == step.repeat else None
        if step.until and not reason:
            branch = Branch(step.until, step.timeout_s, group.began_on, _own_time(step) or _LAG_S)
            reason = (
                f"{step.until} holds after {played}" if await self._runner.decide(number, branch) else None
            )
            group.began_on = self._observer.observation
        if reason:
            log_verdict(number, str(step), Finding(Verdict.CONFIRMED, reason), time.perf_counter())
        return reason is None

    def note_finished(self, group: Group) -> None:
        self._idle_rounds += 1
        self._cursor.rounds_finished += 1
        log.info("round", step=self._cursor.number, round=group.rounds, of=group.step.repeat)

    async def begin(self) -> str | None:
        """Says what is wrong where the progress sensor has stalled."""
        if closed := self._observer.closed:  # or rounds whose steps are all skipped would go on
            raise closed
        if self._cursor.is_interrupt:
            return None
        progress, self._progress_before = self._readings.progress, await self._readings.read_progress()
        if progress.rose_at != self._rose_at or progress.sensor is None:
            self._rose_at, self._idle_rounds, self._idle_s = progress.rose_at, 0, 0
        if self._idle_rounds < _FEWEST_IDLE_ROUNDS or self._idle_s < self._stall_s:
            return None
        return f"'{progress.sensor}' has not risen for {self._idle_rounds} rounds and {self._idle_s:.0f} s"

    async def has_not_counted(self) -> bool:
        """Whether the progress sensor reads what it read when this round began."""
        before = self._progress_before
        return before is not None and before == await self._readings.read_progress()


def _own_time(step: Step) -> float | None:
    """A step's own `timeout_s` is for its action."""
    return step.timeout_s if step.steps and "timeout_s" in step.model_fields_set else None
