"""Input that goes out on the tick: reflexes, and the keys that steps keep down."""

import asyncio
import contextlib
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import structlog

from agentd.actuation import actions
from agentd.actuation.executor import Executor
from agentd.actuation.guard import RefusedError
from agentd.agent.observer import Observer
from agentd.agent.tick.live import LiveConditions
from agentd.config.game import GameConfig
from agentd.config.intents import Verb
from agentd.config.realtime import Reflex
from agentd.perception.observation import Frame, Observation, Scene
from agentd.run.state import RunState

log = structlog.get_logger()


class BackgroundActions:
    """Actions that run beside the steps, each under a name. One that is refused just ends."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}

    def is_running(self, name: Hashable) -> bool:
        if (task := self._tasks.get(name)) and task.done():
            self._tasks.pop(name).result()  # a fault must end the run
        return name in self._tasks

    def start(self, name: Hashable, action: actions.Action, frame: Frame) -> None:
        self._tasks[name] = asyncio.create_task(self._perform(action, frame))

    def end(self, name: Hashable) -> None:
        if self.is_running(name):
            self._tasks.pop(name).cancel()

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _perform(self, action: actions.Action, frame: Frame) -> None:
        with contextlib.suppress(RefusedError):
            await self._executor.perform(action, Observation(frame, (), Scene.WORLD))


class HeldKeys:
    """A key that a pause or lost focus has released goes down again once input may go out."""

    def __init__(self, config: GameConfig, background: BackgroundActions, state: RunState) -> None:
        self._config, self._background, self._state = config, background, state
        self._keys: frozenset[str] = frozenset()

    def keep(self, keys: Sequence[str]) -> None:
        """Holds these keys down, and no others, from the next tick on."""
        for key in self._keys.difference(keys):
            self._background.end(key)
        self._keys = frozenset(keys)

    @contextlib.contextmanager
    def lifted(self) -> Iterator[None]:
        keys = list(self._keys)
        self.keep(())
        try:
            yield
        finally:
            self.keep(keys)

    def tick(self, frame: Frame) -> None:
        for key in self._keys if self._state.running else ():
            if not self._background.is_running(key):
                self._background.start(key, actions.Hold(self._config.chord(key), math.inf), frame)


@dataclass(eq=False)
class _Trigger:
    number: int
    reflex: Reflex
    armed: bool = True
    fired_at: float = -math.inf


class Reflexes:
    def __init__(
        self,
        reflexes: Sequence[Reflex],
        config: GameConfig,
        live: LiveConditions,
        background: BackgroundActions,
        observer: Observer,
        state: RunState,
    ) -> None:
        self._config, self._live, self._background = config, live, background
        self._observer, self._state = observer, state
        self._triggers = [_Trigger(number, reflex) for number, reflex in enumerate(reflexes, 1)]
        self.any = bool(reflexes)

    def tick(self, frame: Frame) -> None:
        for trigger in self._triggers if self._state.running else ():
            holds = bool(self._live.truth(trigger.reflex.when, frame))
            rested = frame.time - trigger.fired_at
            trigger.armed = trigger.armed or not holds or trigger.reflex.mode != "once"
            if self._background.is_running(trigger):
                self._observer.reflex_at = frame.time
                # A game that polls would miss a key that is down for one tick.
                if (
                    trigger.reflex.mode == "sustain"
                    and not holds
                    and rested >= self._config.input.hold_ms / 1000
                ):
                    self._background.end(trigger)
            elif holds and trigger.armed and rested >= trigger.reflex.cooldown_ms / 1000:
                self._fire(trigger, frame)

    def _fire(self, trigger: _Trigger, frame: Frame) -> None:
        trigger.armed, trigger.fired_at, self._observer.reflex_at = False, frame.time, frame.time
        self._observer.has_acted = True
        self._background.start(trigger, self._action(trigger.reflex), frame)
        log.info("reflex", reflex=trigger.number, intent=str(trigger.reflex.intent))

    def _action(self, reflex: Reflex) -> actions.Action:
        intent, sustain = reflex.intent, reflex.mode == "sustain"
        if intent.verb is not Verb.LOOK:
            chord = self._config.chord(intent.text)
            seconds = math.inf if sustain else intent.seconds
            return actions.Hold(chord, seconds) if seconds else actions.Press(chord)
        if not sustain:
            return actions.Look(*intent.motion, intent.seconds)
        spans = 3600  # it is cut off when the condition lapses, and begins again if it does not
        return actions.Look(intent.motion[0] * spans, intent.motion[1] * spans, (intent.seconds or 1) * spans)
