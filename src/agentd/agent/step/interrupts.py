"""Notices what the config's interrupts describe, and has their steps taken."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

import structlog

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Deadline, Observer
from agentd.config.realtime import Interrupt
from agentd.config.tasks import STEP_TIMEOUT_S
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation
from agentd.perception.screens import likeness
from agentd.run.outcome import Finding
from agentd.run.state import RunState

log = structlog.get_logger()

_LINGER_S = 1.5
"""How long a pop-up may take to go."""
_MOST_IN_VAIN, _MOST_IN_A_ROW, _MOST_LATE = 3, 100, 10


class InterruptFailedError(Exception):
    """Ends the run as failed: the task cannot go on beneath what is in its way."""


class StepTime:
    """A step's time, less what went on interrupts. Each leaves it a few seconds more, but not for ever."""

    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self._clock, self._least, self._end = clock, min(seconds, STEP_TIMEOUT_S), clock() + seconds
        self._late = 0

    @property
    def left(self) -> float:
        return max(self._end - self._clock(), self._least)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        began = self._clock()
        self._late += began > self._end
        if self._late > _MOST_LATE:
            raise InterruptFailedError("Interrupts keep coming, and the step gets nowhere between them.")
        yield
        self._end += self._clock() - began


class Interrupts:
    take_steps: Callable[[Interrupt, int], Awaitable[Finding | None]]
    """Takes an interrupt's steps under that number, and gives what went wrong."""

    def __init__(
        self,
        interrupts: Sequence[Interrupt],
        observer: Observer,
        evaluator: ConditionEvaluator,
        state: RunState,
    ) -> None:
        self._interrupts, self._observer, self._evaluator, self._state = (
            interrupts,
            observer,
            evaluator,
            state,
        )
        self._busy = False

    @contextlib.contextmanager
    def heeded(self) -> Iterator[None]:
        """Meanwhile `Senses.heed` raises where one is due. An interrupt is never interrupted."""
        earlier = self._observer.alarm
        self._observer.alarm = self._due if self._interrupts and not self._busy else None
        try:
            yield
        finally:
            self._observer.alarm = earlier

    async def handle(self, number: int) -> bool:
        """Deals with all that are due, and says whether there was one. Raises InterruptFailedError."""
        if self._busy or not self._interrupts:
            return False
        self._busy, handled, in_vain = True, 0, 0
        try:
            with contextlib.suppress(GameClosedError):  # the step finds that out for itself
                while due := await self._observer.run(
                    partial(self._due, seen := await self._observer.look())
                ):
                    log.info("interrupt", step=number, when=str(due.when))
                    trouble, handled = await self.take_steps(due, number), handled + 1
                    if await self._has_gone(due, seen):
                        in_vain = 0
                    elif (in_vain := in_vain + 1) >= _MOST_IN_VAIN:  # its very twin may have followed it
                        why = trouble.reason if trouble else "it still holds after its steps"
                        raise InterruptFailedError(f"The interrupt for {due.when} failed: {why}.")
                    if handled >= _MOST_IN_A_ROW:
                        raise InterruptFailedError(f"The interrupt for {due.when} keeps coming back.")
        finally:
            self._busy = False
        return handled > 0

    async def _has_gone(self, interrupt: Interrupt, before: Observation) -> bool:
        """Or has given way to another of its kind, as one speech does to the next."""
        deadline, worded = Deadline(self._state, _LINGER_S), self._evaluator.worded_areas(interrupt.when)
        while await self._observer.run(
            partial(self._evaluator.holds, interrupt.when, now := await self._observer.look(worded))
        ):
            if deadline.passed(now):
                return likeness(before.labels, now.labels) < 1
        return True

    def _due(self, seen: Observation) -> Interrupt | None:
        return next((each for each in self._interrupts if self._evaluator.holds(each.when, seen)), None)
