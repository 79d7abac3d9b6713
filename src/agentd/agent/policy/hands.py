"""Carries out a planner's moves, and gives it settled views of the game."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import structlog

from agentd.actuation.guard import RefusedError
from agentd.agent.models.thread import StaleError
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.step.aiming import LocateOptions
from agentd.agent.step.revealing.lists import scroll_to
from agentd.agent.step.revealing.tooltips import name_icons
from agentd.agent.step.runner import StepRunner
from agentd.agent.step.stepper import StepRequest
from agentd.config.game import Grounding
from agentd.config.tasks import Step
from agentd.perception.observation import Mark, Observation, Scene
from agentd.perception.screens import likeness
from agentd.run.outcome import Ending, Finding, Outcome, Verdict

log = structlog.get_logger()
T = TypeVar("T")

_FIND_S, _EFFECT_S, _DECISIVE_S = 1.0, 2.0, 4.0
_UNCOVER_S = 30.0
_STEADY = 0.9
_SETTLE_S, _WORDLESS_S, _LOADING_S = 2.0, 4.0, 120.0
_FEWEST_LABELS = 2


class Hands:
    def __init__(self, course: StepRunner, risks: Grounding, ready_by: float) -> None:
        """A game that was just started has until `ready_by` to show its first words."""
        self._course, self._risks, self._ready_by = course, risks, ready_by
        self.actions = 0
        self.last: Move | None = None
        self._seen: Observation | None = None

    @property
    def is_starting(self) -> bool:
        return not self.actions and time.perf_counter() < self._ready_by

    def forbids(self, mark: Mark) -> bool:
        assert self._seen
        return self._course.stepper.guard.forbids(self._seen, mark.box.centre) is not None

    async def view(self) -> Observation:
        """The screen once it has stopped changing, with the pointer out of the way."""
        observer, began = self._course.observer, time.perf_counter()
        await self._course.stepper.clear_view()
        if not self.actions:  # a game's cursor starts in the middle of its menu
            await self._course.aimer.park(await observer.look())
        earlier = observer.observation
        while True:
            seen = await observer.look()
            waited = time.perf_counter() - began
            if seen.scene is Scene.LOADING and (seen.labels or not seen.frame.pixels.any()):
                ready = waited > _LOADING_S
            elif len(seen.labels) < _FEWEST_LABELS and len(seen.marks) < 2 * _FEWEST_LABELS:
                ready = waited > _WORDLESS_S and not self.is_starting
            else:
                ready = waited > _SETTLE_S or bool(
                    earlier and likeness(earlier.labels, seen.labels) >= _STEADY
                )
            if ready:
                self._seen = self._course.aimer.names.apply(seen)
                return self._seen
            earlier = seen

    async def think(self, work: Callable[[], T]) -> T:
        """Off the loop, and on the one thread that may use the models."""
        return await self._course.aimer.model_thread.run(work)

    async def decide(self, work: Callable[[Observation], T], seen: Observation) -> tuple[T, Observation]:
        """The answer, and the screen that it is about: a newer one if the first went meanwhile."""
        while True:
            with contextlib.suppress(StaleError):
                return await self._course.aimer.model_thread.about(seen, partial(work, seen)), seen
            seen = await self.view()

    async def make(self, move: Move) -> tuple[Finding, bool]:
        """How it turned out, and whether input went out."""
        self.actions, self.last = self.actions + 1, move
        if move.purpose in (Purpose.SEEK, Purpose.REVEAL):
            return await self._uncover(move), True
        attempt = await self._course.attempt(self.actions, self._order(move))
        log.info("plan", text=f"{move.purpose}: {move.why}", purpose=move.purpose.value)
        return attempt.finding, attempt.claim is not None

    async def rehearse(self, move: Move | None) -> Ending:
        if move is None:
            return Ending(Outcome.FAILED, "The screen offers nothing to try.")
        self.last = move
        if move.purpose not in (Purpose.SEEK, Purpose.REVEAL):
            finding = (await self._course.attempt(1, self._order(move), dry=True)).finding
            if finding.cause:
                return Ending(Outcome.FAILED, f"{move.intent} failed: {finding.reason}", finding.cause)
        return Ending(Outcome.DRY_RUN, f"The first action would be: {move.intent}. Nothing was sent.")

    def _order(self, move: Move) -> StepRequest:
        decisive = move.purpose in (Purpose.SET, Purpose.CONFIRM)
        step = Step(intent=move.intent, timeout_s=_DECISIVE_S if decisive else _EFFECT_S)
        find_s = _DECISIVE_S if move.mark is None else _FIND_S
        return StepRequest(step, find_s, options=LocateOptions(high_risk=self._risks.is_high_risk(step)))

    async def _uncover(self, move: Move) -> Finding:
        log.info("step", step=self.actions, intent=str(move.intent))
        began, found = time.perf_counter(), False
        search = scroll_to if move.purpose is Purpose.SEEK else name_icons
        with contextlib.suppress(RefusedError, TimeoutError):
            async with asyncio.timeout(_UNCOVER_S):
                found = await search(move.intent.targets[0], self._course.observer, self._course.aimer)
        verdict = Verdict.CONFIRMED if found else Verdict.INCONCLUSIVE
        finding = Finding(verdict, "more has come into view" if found else "it brought nothing up")
        log.info(
            "verdict",
            step=self.actions,
            intent=str(move.intent),
            verdict=verdict.value,
            reason=finding.reason,
            cause=None,
            seconds=round(time.perf_counter() - began, 3),
        )
        return finding
