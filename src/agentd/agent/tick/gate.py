"""Holds back any input, and any success, while the task's `stop_when` seems to hold."""

import time
from dataclasses import dataclass

from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.observer import Observer
from agentd.agent.tick.stopping import StopMonitor


@dataclass(frozen=True)
class Gate:
    observer: Observer
    stop: StopMonitor | None
    files: WrittenFiles
    ready_by: float
    """Until then, a game that agentd has started may still be starting."""

    async def wait(self) -> None:
        """Returns once `stop_when` is no longer suspected."""
        if self.stop:
            await self.stop.settle()
        if not self.observer.has_acted and time.perf_counter() < self.ready_by:
            self.files.take_stock()  # what a game writes while it starts is none of the task's doing
