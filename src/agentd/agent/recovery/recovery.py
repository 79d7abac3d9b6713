"""Climbs the ladder after a failed step or check, one rung at a time, until something works."""

import contextlib
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from agentd.agent.observer import Observer
from agentd.agent.recovery.ladder import Ladder, Rung
from agentd.agent.recovery.rungs import Rungs
from agentd.agent.step.covers import Covers
from agentd.agent.step.runner import Result, StepRunner
from agentd.agent.step.stepper import StepResult
from agentd.agent.tick.readings import Progress
from agentd.agent.tick.reflexes import HeldKeys
from agentd.config.intents import Verb
from agentd.game.lifecycle import GameClosedError
from agentd.run.outcome import Cause, Finding, Verdict

_MOST_EXTENSIONS = 100


class Recoverable(Protocol):
    """What the ladder needs from a Policy."""

    def allowed_rungs(self, result: Result) -> Collection[Rung] | None:
        """Stopping always is one. None where the result is nothing to recover from."""

    async def take_rung(self, rung: Rung, result: Result) -> bool:
        """Replanning and backing out are the Policy's own work. Whether it now has another way."""


@dataclass
class Recovery:
    policy: Recoverable
    ladder: Ladder
    rungs: Rungs
    runner: StepRunner
    observer: Observer
    held_keys: HeldKeys
    progress: Progress
    covers: Covers
    _since: float = 0.0
    """When the last result was noted, so when the work on this one began."""
    _rose: bool = False

    def note(self, result: Result) -> None:
        """Turns the last of several clicks in a row without a visible effect into a failure."""
        self._rose, self._since = self.progress.rose_at >= self._since, time.perf_counter()
        if not isinstance(result, StepResult) or not result.claim or result.finding.cause:
            return
        # Keys in a moving world are inconclusive as a rule, and no sign of a stall. Nor is a reflex.
        if result.grounding and not (result.claim.optional or result.request.step.optional):
            explained = self._rose or self.observer.reflex_at >= result.claim.baseline.unhovered.frame.time
            if self.ladder.is_stalled(result.finding.verdict is Verdict.INCONCLUSIVE and not explained):
                reason = "several actions in a row had no visible effect"
                result.finding = Finding(result.finding.verdict, reason, Cause.GAME)

    async def climb(self, result: Result) -> Result | None:
        """The last result, which still has a cause if no rung has helped. None if the Policy took over."""
        try:
            return await self._climb(result)
        except GameClosedError:
            if isinstance(result, StepResult) and result.request.may_close:
                return result
            raise

    async def _climb(self, result: Result) -> Result | None:
        remedies = {
            Rung.WAIT: self.rungs.look_again,
            Rung.GROUND_AGAIN: self.rungs.ground_again,
            Rung.REVEAL: self.rungs.reveal,
        }
        number = result.request.number if isinstance(result, StepResult) else result.check.number
        result = await self._wait_while_rising(await self._wait_while_covered(result))
        while result.finding.cause and (allowed := self.policy.allowed_rungs(result)) is not None:
            if isinstance(result, StepResult) and result.has_got_on:
                self.ladder.progress()
            rung = self.ladder.climb(self._usable(allowed, result), number, result.finding.reason)
            if rung is Rung.STOP:
                break
            if rung is not Rung.WAIT:
                self.held_keys.keep(())
            if rung in remedies:
                result = await remedies[rung](result) or result
            elif await self.policy.take_rung(rung, result):
                return None
        return result

    def _usable(self, allowed: Collection[Rung], result: Result) -> list[Rung]:
        last, is_step = self.runner.last, isinstance(result, StepResult)
        aimed = last is not None and bool(last.intent.targets) and last.intent.verb is not Verb.WAIT_FOR
        possible = {Rung.GROUND_AGAIN: aimed, Rung.REVEAL: aimed and is_step}
        return [
            rung
            for rung in allowed
            if possible.get(rung, True) and (rung is Rung.REPLAN or not self._is_final)
        ]

    @property
    def _is_final(self) -> bool:
        return self.runner.last is not None and self.runner.last.final

    async def _wait_while_covered(self, result: Result) -> Result:
        """What a step looks for may lie under another window, and no rung helps with that."""
        if self._is_final or not self.covers.may_pass():
            return result
        with self.held_keys.lifted(), contextlib.suppress(GameClosedError):  # the next look finds that out
            await self.covers.wait()
        return await self.rungs.look_again(result)

    async def _wait_while_rising(self, result: Result) -> Result:
        """A step that ran out of time while the progress sensor rose gets its time again."""
        is_step = isinstance(result, StepResult) or result.check.condition is not None
        for _ in range(_MOST_EXTENSIONS if is_step and not self._is_final else 0):
            if not result.finding.cause or not (self._rose or self.progress.rose_at >= self._since):
                break
            self._rose, self._since = False, time.perf_counter()
            self.ladder.progress()
            seconds = (
                result.request.step.timeout_s if isinstance(result, StepResult) else result.check.seconds
            )
            result = await self.rungs.look_again(result, seconds)
        return result
