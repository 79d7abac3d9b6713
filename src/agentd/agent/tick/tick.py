"""The tick: what is done with every frame, 30 times a second. No stage may wait for a model or a reading."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from agentd.actuation.executor import Executor
from agentd.agent.conditions.sensors import PixelSensors
from agentd.agent.observer import Observer
from agentd.agent.tick.helm import Helm
from agentd.agent.tick.reflexes import HeldKeys, Reflexes
from agentd.agent.tick.stopping import StopMonitor
from agentd.agent.tick.window import WindowMonitor
from agentd.control.takeover import MouseWatch
from agentd.perception.capture import FrameSource
from agentd.perception.observation import Frame
from agentd.run.state import RunState

Delivery = Callable[[Frame | Exception | None], None]
OpenCapture = Callable[[Delivery, Callable[[], bool]], FrameSource]
"""Given where frames and errors go, and a way to ask whether it may slow down."""


@dataclass(frozen=True)
class Tick:
    state: RunState
    observer: Observer
    window: WindowMonitor
    executor: Executor
    sensors: PixelSensors
    reflexes: Reflexes
    held_keys: HeldKeys
    helm: Helm
    stop: StopMonitor | None
    mouse: MouseWatch | None
    report: Callable[[Frame, float], None]
    """Hears each frame, and the seconds that its tick took."""

    def tick(self, frame: Frame | None) -> None:
        """`frame` is None while there is no picture."""
        began = time.perf_counter()
        previous = self.observer.show(frame)
        if frame is None:
            self.window.follow_game()
            return
        self.window.check_focus()
        self.executor.blind = _is_black(frame)
        self.sensors.see(frame)
        self.reflexes.tick(frame)
        self.held_keys.tick(frame)
        self.observer.has_acted |= self.executor.holding
        if self.stop:
            self.stop.tick(frame)
        self.helm.tick(frame)
        self.observer.note_motion(previous, frame)
        self.window.check_picture(is_black=self.executor.blind)
        if self.mouse:
            self.mouse.tick(frame)
        self.report(frame, time.perf_counter() - began)

    def may_rest(self) -> bool:
        """Whether frames may come more slowly. Called on the capture thread."""
        must_react = self.reflexes.any or self.stop is not None or self.executor.holding
        is_idle = self.observer.is_idle and not must_react
        return self.observer.is_still and (is_idle or not self.state.running)

    async def run_forever(self, open_capture: OpenCapture) -> NoReturn:
        """Only the newest frame counts. It ends by raising: the game crashed, or cannot be captured."""
        loop, arrived = asyncio.get_running_loop(), asyncio.Event()
        newest: Frame | Exception | None = None

        def deliver(item: Frame | Exception | None) -> None:
            nonlocal newest
            newest = item
            loop.call_soon_threadsafe(arrived.set)

        source = open_capture(deliver, self.may_rest)
        source.start()
        try:
            while True:
                await arrived.wait()
                arrived.clear()
                if isinstance(item := newest, Exception):
                    raise item
                self.tick(item)
                source.staggers = self.helm.is_steering
        finally:
            source.stop()


def _is_black(frame: Frame) -> bool:
    # The coarse look settles it for nearly every frame.
    return not any(frame.pixels[::step, ::step].any() for step in (32, 4))
