"""Turns an intent and its points into an action, and has the executor send it."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from agentd.actuation import actions
from agentd.actuation.executor import Executor
from agentd.actuation.guard import RefusedError
from agentd.agent.observer import Observer
from agentd.agent.tick.gate import Gate
from agentd.config.game import GameConfig
from agentd.config.intents import CLICKS, Intent, Verb
from agentd.perception.geometry import Point
from agentd.perception.observation import Observation
from agentd.run.stopwatch import Part, timed

_SCROLL_NOTCHES = 3
_RETRY_S = 0.1
_DOUBLE_CLICK_PX, _DOUBLE_CLICK_S = 8, 0.52


class Sender:
    def __init__(self, config: GameConfig, executor: Executor, observer: Observer, gate: Gate) -> None:
        self._config, self._executor, self._observer, self._gate = config, executor, observer, gate
        self._paused_until = 0.0
        self._clicked: tuple[Point, float] | None = None

    @property
    def has_moved_pointer(self) -> bool:
        return self._executor.pointer_target is not None

    async def send(
        self,
        intent: Intent,
        points: list[Point],
        seen: Observation,
        moving: Callable[[], Point | None] | None = None,
        pauses: bool = True,
    ) -> actions.Action:
        """Raises RefusedError if nothing went out, or only a part that cannot be completed.

        Unless it `pauses`, the caller watches for the game's answer, and only the next press waits.
        """
        is_click = intent.verb in CLICKS and moving is None
        await self.pause(points[0] if is_click else None)
        await self._pass_the_gate()
        action, began = self._action(intent, points, seen), self._observer.clock()
        if moving:
            click = action if isinstance(action, actions.Click) else actions.Click(points[0], count=0)
            action = actions.Chase(moving, click.button, click.count, click.seconds)
        self._observer.has_acted = True
        self._observer.input_began = time.perf_counter(), next(iter(points), None)
        self._clicked = (points[0], time.perf_counter()) if is_click else None
        self._observer.tempo.note_input()
        try:
            with timed(Part.PRESS):
                await self._executor.perform(action, seen, pauses=False)
        except RefusedError as error:
            if not error.partial or error.lasting or isinstance(action, actions.Type | actions.Drag):
                raise
            # A press that was cut short is still a press. A hold goes on for the rest of its time.
            if isinstance(action, actions.Hold):
                await self._resume(action, began + action.seconds)
        self._observer.tempo.note_input()
        if isinstance(action, actions.Click | actions.Press | actions.Move):
            self._paused_until = time.perf_counter() + self._executor.pause_s
        if pauses or isinstance(action, actions.Move):
            await self.pause()
        self._observer.input_at = time.perf_counter()
        return action

    async def pause(self, coming_click: Point | None = None) -> None:
        """Until a game that polls has seen the last release, and that click would make no double click."""
        end = self._paused_until
        if coming_click and self._clicked and coming_click.distance(self._clicked[0]) <= _DOUBLE_CLICK_PX:
            end = max(end, self._clicked[1] + _DOUBLE_CLICK_S)
        while (left := end - time.perf_counter()) > 0:
            await asyncio.sleep(left)

    async def _pass_the_gate(self) -> None:
        """Waits if `stop_when` has begun to hold during the aim. The aim is then too old, and is refused."""
        frame = self._observer.frame
        await self._gate.wait()
        if self._observer.frame is not frame:
            raise RefusedError("stop_when seemed to hold")

    async def _resume(self, hold: actions.Hold, end: float) -> None:
        while self._observer.clock() < end:
            seen = await self._observer.look()
            with contextlib.suppress(RefusedError):
                await self._executor.perform(actions.Hold(hold.chord, end - self._observer.clock()), seen)
                return
            await asyncio.sleep(_RETRY_S)

    def _action(self, intent: Intent, points: list[Point], seen: Observation) -> actions.Action:
        match intent.verb:
            case Verb.CLICK:
                return actions.Click(points[0], seconds=intent.seconds)
            case Verb.RIGHT_CLICK:
                return actions.Click(points[0], "right")
            case Verb.DOUBLE_CLICK:
                return actions.Click(points[0], count=2)
            case Verb.HOVER:
                return actions.Move(points[0])
            case Verb.DRAG:
                return actions.Drag(points[0], points[1])
            case Verb.SCROLL:
                notches = _SCROLL_NOTCHES if intent.text in ("down", "right") else -_SCROLL_NOTCHES
                view = seen.frame.popups[-1] if seen.frame.popups else seen.frame.window
                point = points[0] if points else view.centre
                return actions.Scroll(notches, point, sideways=intent.text in ("left", "right"))
            case Verb.PRESS:
                return actions.Press(self._config.chord(intent.text))
            case Verb.HOLD:
                return actions.Hold(self._config.chord(intent.text), intent.seconds)
            case Verb.TYPE:
                return actions.Type(intent.typed)
            case Verb.LOOK:
                return actions.Look(*intent.motion, intent.seconds)
            case Verb.WAIT | Verb.WAIT_FOR | Verb.SET | Verb.STEER:
                raise AssertionError("that is no single action")
