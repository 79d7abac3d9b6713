"""Notices what the config's interrupts describe, and has their steps taken."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

import structlog

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Observer
from agentd.config.realtime import Interrupt
from agentd.config.tasks import STEP_TIMEOUT_S
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation
from agentd.perception.screens import likeness
from agentd.run.outcome import Ending

log = structlog.get_logger()

_LINGER_S = 1.5
"""How long a pop-up may take to go."""
_MOST_IN_VAIN = 3
_MOST_IN_A_ROW = 100
_MOST_LATE = 10


class InterruptFailedError(Exception):
    """Ends the run as failed: the task cannot go on beneath what is in its way."""


class StepTime:
    """The time that a step has left. Interrupts do not use it up, and a few seconds remain after each."""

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


def due_interrupt(
    interrupts: Sequence[Interrupt], evaluator: ConditionEvaluator, seen: Observation
) -> Interrupt | None:
    return next((each for each in interrupts if evaluator.holds(each.when, seen)), None)


class Interrupts:
    def __init__(
        self,
        interrupts: Sequence[Interrupt],
        observer: Observer,
        evaluator: ConditionEvaluator,
        take_steps: Callable[[Interrupt, int], Awaitable[Ending]],
    ) -> None:
        """`take_steps` plays an interrupt's steps under that step number."""
        self._observer, self._evaluator, self._take_steps = observer, evaluator, take_steps
        self._due = partial(due_interrupt, interrupts, evaluator)
        self.any = bool(interrupts)
        self.step = 1
        """The number of the step that is under way."""

    async def handle(self) -> None:
        """Takes the steps of every interrupt whose condition holds. Raises InterruptFailedError."""
        observer, handled, in_vain = self._observer, 0, 0
        with contextlib.suppress(GameClosedError):  # the step finds that out for itself
            while self.any and (due := await observer.run(partial(self._due, seen := await observer.look()))):
                log.info("interrupt", step=self.step, when=str(due.when))
                ending, handled = await self._take_steps(due, self.step), handled + 1
                in_vain = 0 if await self._has_gone(due, seen) else in_vain + 1
                if in_vain >= _MOST_IN_VAIN:  # not at once: an identical pop-up may have followed it
                    why = ending.reason if ending.cause else "it still holds after its steps"
                    raise InterruptFailedError(f"The interrupt for {due.when} failed: {why}.")
                if handled >= _MOST_IN_A_ROW:
                    raise InterruptFailedError(f"The interrupt for {due.when} keeps coming back.")

    async def _has_gone(self, interrupt: Interrupt, before: Observation) -> bool:
        """Whether the pop-up has gone, or has been replaced by another of its kind, as in a dialogue."""
        observer, worded = self._observer, self._evaluator.worded_areas(interrupt.when)
        async for now, late in observer.looks(observer.deadline(_LINGER_S), worded):
            holds = await observer.run(partial(self._evaluator.holds, interrupt.when, now))
            if late or not holds:
                break
        return not holds or likeness(before.labels, now.labels) < 1
