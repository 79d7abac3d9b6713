"""All that goes on beside the steps, whoever takes them: sensors, reflexes, held keys and `stop_when`."""

from collections.abc import Coroutine
from typing import Any

from agentd.actuation.executor import Executor
from agentd.agent.judge import Judge
from agentd.agent.live import Live
from agentd.agent.lookout import ScreenLookout
from agentd.agent.outcome import Ending
from agentd.agent.plan import Plan
from agentd.agent.readings import Progress, Readings
from agentd.agent.reflexes import Holding, Reflexes, Sustained
from agentd.agent.senses import Senses
from agentd.agent.state import RunState
from agentd.agent.stopping import StopWatch
from agentd.perception.observation import Frame


class Watch:
    def __init__(
        self,
        plan: Plan,
        senses: Senses,
        judge: Judge,
        executor: Executor,
        state: RunState,
        lookout: ScreenLookout | None,
    ) -> None:
        self._lookout, self._executor = lookout, executor
        config, stop_when = plan.config, None if plan.dry_run else plan.task.stop_when
        watched = [] if plan.dry_run else [reflex.when for reflex in config.reflexes]
        self._live = live = Live(senses, judge, filter(None, (*watched, stop_when)))
        self.sustained = Sustained(executor)
        self.holding = Holding(config, self.sustained, state)
        self.readings = Readings(senses, judge, live, Progress(plan.task.progress))
        popups = [interrupt.when for interrupt in config.interrupts]
        self._stop = StopWatch(stop_when, live, judge, senses, popups) if stop_when else None
        senses.on_frame += [self._note_picture, judge.gauges.see]
        if not plan.dry_run:
            senses.on_frame += [Reflexes(config, live, self.sustained, senses, state).tick, self.holding.tick]
        if self._stop:
            senses.on_frame.append(self._stop.tick)
            senses.gates.append(self._stop.settle)

    def jobs(self) -> list[Coroutine[Any, Any, Ending]]:
        """Only `stop_when` ever ends."""
        stopping = [self._stop.until_it_holds()] if self._stop else []
        guarding = [self._lookout.watch_held_keys(self._executor)] if self._lookout else []
        return [*stopping, *guarding, self._live.refresh_forever(), self.readings.read_forever()]

    def _note_picture(self, frame: Frame) -> None:
        # The coarse look settles it for nearly every frame.
        self._executor.blind = not any(frame.pixels[::step, ::step].any() for step in (32, 4))
