"""The screen for a Policy that chooses by it: settled, uncovered, and with the pointer out of the way."""

import time
from dataclasses import dataclass

from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.covers import Covers
from agentd.agent.step.interrupts import Interrupts
from agentd.agent.step.stepper import Stepper
from agentd.game.lifecycle import GameClosedError
from agentd.perception.observation import Observation, Scene
from agentd.perception.screens import likeness

_STEADY = 0.9
_TOOLTIP_S = 0.15
_SETTLE_S = 2.0
_WORDLESS_S = 4.0
_FEWEST_LABELS = 2


@dataclass(frozen=True)
class SettledView:
    observer: Observer
    stepper: Stepper
    aimer: Aimer
    interrupts: Interrupts
    covers: Covers
    ready_by: float
    """A game that was just started has until then to show its first words."""

    async def look(self) -> Observation | None:
        """Waits for such a screen. Returns None once the game has closed."""
        try:
            await self.interrupts.handle()
            if await self.stepper.clear_view():  # a tooltip takes a moment to go
                await self.observer.frame_since(time.perf_counter() + _TOOLTIP_S)
            if not self.observer.has_acted:  # a game's cursor starts in the middle of its menu
                await self.aimer.park(await self.observer.look())
            seen = await self._settle()
            if self.covers.may_pass():
                await self.covers.wait()
                seen = await self._settle()
            return self.aimer.names.apply(seen)
        except GameClosedError:
            return None

    async def _settle(self) -> Observation:
        earlier, deadline = self.observer.observation, self.observer.deadline(_SETTLE_S)
        async for seen, late in self.observer.looks(deadline):
            if seen.scene is Scene.LOADING and (seen.labels or not seen.frame.pixels.any()):
                ready = late
            elif len(seen.labels) < _FEWEST_LABELS and len(seen.marks) < 2 * _FEWEST_LABELS:
                is_starting = not self.observer.has_acted and time.perf_counter() < self.ready_by
                ready = deadline.elapsed > _WORDLESS_S and not is_starting
            else:
                is_steady = earlier is not None and likeness(earlier.labels, seen.labels) >= _STEADY
                ready = is_steady or deadline.elapsed > _SETTLE_S
            if ready:
                break
            earlier = seen
        return seen
