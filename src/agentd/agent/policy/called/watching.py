"""Answers a caller's questions about the screen."""

from dataclasses import dataclass

import structlog

from agentd.agent.conditions.evaluator import ConditionEvaluator, Truth
from agentd.agent.observer import Observer
from agentd.agent.policy.called.calls import Sight
from agentd.agent.step.deciding import Branch
from agentd.agent.step.runner import StepRunner
from agentd.agent.step.view import SettledView
from agentd.config.conditions import Condition
from agentd.perception.geometry import Box

log = structlog.get_logger()

_UNKNOWN_S = 1.5
_CATCH_UP_S = 1.0
"""How long after a step its animation is waited for."""


@dataclass
class Watcher:
    observer: Observer
    view: SettledView
    runner: StepRunner
    evaluator: ConditionEvaluator
    _has_begun: bool = False

    async def look(self) -> Sight:
        """Quicker than the search's look, which waits for words: a script may be playing in a world."""
        observer, view = self.observer, self.view
        await self._begin()
        await view.interrupts.handle()
        await view.stepper.clear_view()
        if not await self._moves_by_itself():
            await observer.come_to_rest(_CATCH_UP_S)
        seen = view.aimer.names.apply(await observer.glance(lambda frame: [Box.of(frame.pixels)]))
        names = self.evaluator.pixel_sensors.sensors
        return Sight(seen, await observer.run(lambda: {n: self.evaluator.reading(n, seen) for n in names}))

    async def holds(self, condition: Condition) -> Truth:
        """As a step's `if` is answered."""
        await self._begin()
        truth = await self.runner.decide(1, Branch(condition, _UNKNOWN_S))
        log.info("asked", condition=str(condition), holds=truth)
        return truth

    async def _begin(self) -> None:
        """A game that was just started gets time to show its first screen."""
        if not (self._has_begun or self.observer.has_acted):
            await self.view.look()
        self._has_begun = True

    async def _moves_by_itself(self) -> bool:
        claim = self.runner.last.claim if self.runner.last else None
        return claim is not None and await self.observer.run(lambda: claim.baseline.animated)
