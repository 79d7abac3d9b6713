"""All that goes on beside the steps, whoever takes them: sensors, reflexes, held keys and `stop_when`."""

from collections.abc import Coroutine
from typing import Any

from agentd.actuation.executor import Executor
from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Observer
from agentd.agent.session.plan import Plan
from agentd.agent.tick.live import LiveConditions
from agentd.agent.tick.lookout import ScreenLookout
from agentd.agent.tick.readings import Progress, Readings
from agentd.agent.tick.reflexes import BackgroundActions, HeldKeys, Reflexes
from agentd.agent.tick.stopping import StopMonitor
from agentd.perception.observation import Frame
from agentd.run.outcome import Ending
from agentd.run.state import RunState


class Watch:
    def __init__(
        self,
        plan: Plan,
        observer: Observer,
        evaluator: ConditionEvaluator,
        executor: Executor,
        state: RunState,
        lookout: ScreenLookout | None,
    ) -> None:
        self._lookout, self._executor = lookout, executor
        config, stop_when = plan.config, None if plan.dry_run else plan.task.stop_when
        watched = [] if plan.dry_run else [reflex.when for reflex in config.reflexes]
        self._live = live = LiveConditions(observer, evaluator, filter(None, (*watched, stop_when)))
        self.sustained = BackgroundActions(executor)
        self.holding = HeldKeys(config, self.sustained, state)
        self.readings = Readings(observer, evaluator, live, Progress(plan.task.progress))
        popups = [interrupt.when for interrupt in config.interrupts]
        self._stop = StopMonitor(stop_when, live, evaluator, observer, popups) if stop_when else None
        observer.on_frame += [self._note_picture, evaluator.pixel_sensors.see]
        if not plan.dry_run:
            observer.on_frame += [
                Reflexes(config, live, self.sustained, observer, state).tick,
                self.holding.tick,
            ]
        if self._stop:
            observer.on_frame.append(self._stop.tick)
            observer.gates.append(self._stop.settle)

    def jobs(self) -> list[Coroutine[Any, Any, Ending]]:
        """Only `stop_when` ever ends."""
        stopping = [self._stop.until_it_holds()] if self._stop else []
        guarding = [self._lookout.watch_held_keys(self._executor)] if self._lookout else []
        return [*stopping, *guarding, self._live.refresh_forever(), self.readings.read_forever()]

    def _note_picture(self, frame: Frame) -> None:
        # The coarse look settles it for nearly every frame.
        self._executor.blind = not any(frame.pixels[::step, ::step].any() for step in (32, 4))
