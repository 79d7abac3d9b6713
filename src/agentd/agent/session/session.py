"""A run that is ready to play: the loop, the tick, and the jobs beside them."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from agentd.agent.loop import Loop
from agentd.agent.observer import Observer
from agentd.agent.policy.called.policy import CalledPolicy
from agentd.agent.policy.scripted.policy import ScriptedPolicy
from agentd.agent.session.plan import Plan
from agentd.agent.step.interrupts import InterruptFailedError
from agentd.agent.tick.readings import Readings
from agentd.agent.tick.reflexes import BackgroundActions
from agentd.agent.tick.tick import Tick
from agentd.grounding.arbiter import Arbiter
from agentd.run.outcome import Cause, Ending, Outcome
from agentd.run.state import RunState
from agentd.run.status import Status

Job = Callable[[], Coroutine[Any, Any, Ending]]

_STOP_POLL_S = 0.02


@dataclass(frozen=True)
class Session:
    plan: Plan
    state: RunState
    observer: Observer
    tick: Tick
    loop: Loop
    jobs: list[Job]
    """What runs beside the loop, the tick first. Only `stop_when` ever ends."""
    background: BackgroundActions
    readings: Readings
    arbiter: Arbiter
    cancel_models: Callable[[], None]

    @property
    def steps(self) -> int:
        """Taken so far."""
        return 0 if self.plan.dry_run else self.loop.policy.steps_taken

    @property
    def rounds(self) -> int:
        """Finished so far, in all groups."""
        policy = self.loop.policy
        if isinstance(policy, CalledPolicy):
            return policy.rounds_finished
        return policy.cursor.rounds_finished if isinstance(policy, ScriptedPolicy) else 0

    async def play(self) -> Ending:
        """The first to end decides: a stop, a job, or the loop."""
        play: Job = self.loop.rehearse if self.plan.dry_run else self.loop.play
        if isinstance(policy := self.loop.policy, CalledPolicy):
            play = partial(policy.attend, play)
        jobs = self._until_stopped, *self.jobs, play
        tasks = [asyncio.create_task(job()) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ending = next(task for task in tasks if task.done()).result()
        except InterruptFailedError as error:
            ending = Ending(Outcome.FAILED, str(error), Cause.GAME)
        finally:
            self.state.stop("The run has ended.")
            self.cancel_models()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.background.close()
        aftermath = "" if ending.outcome is Outcome.SUCCESS else self.loop.policy.aftermath
        return replace(ending, reason=f"{ending.reason} {aftermath}".rstrip())

    def describe(self, status: Status) -> Status:
        """Adds what no event tells."""
        readings = self.readings
        return replace(
            status,
            tallies=self.arbiter.tallies(),
            sensors=readings.values,
            sensor_reasons=readings.reasons,
            sensor_areas=readings.areas,
        )

    async def _until_stopped(self) -> Ending:
        limit, began = self.plan.max_seconds, time.perf_counter()
        while self.state.stop_reason is None:
            if limit is not None and time.perf_counter() - began >= limit:
                aim = f" It was working on {aim}." if (aim := self.loop.policy.aim) else ""
                paused = "".join(f" It was paused: {why}." for why in self.state.pauses)
                return Ending(Outcome.FAILED, f"The budget of {limit:g} s ran out.{aim}{paused}")
            await asyncio.sleep(_STOP_POLL_S)
        return Ending(Outcome.STOPPED, self.state.stop_reason)
