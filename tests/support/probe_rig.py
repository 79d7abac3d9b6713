"""The stand-in game with agentd's window, camera and executor attached."""

import asyncio
import sys
from contextlib import ExitStack, closing
from functools import cached_property

from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard
from agentd.perception.capture import Camera
from agentd.perception.observation import Observation, Scene
from agentd.perception.windows import GameWindow, Match, find_window, open_desktop
from tests.support.probe import Probe, until

TITLE = "Probe Игра é 游戏"
STOP_KEY = ("f12",)
BLUE, GREEN, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (255, 255, 255), (0, 0, 0)


class Rig(ExitStack):
    hold_ms = 20

    def start(self):
        self.desktop = self.enter_context(closing(open_desktop()))
        self.game = self.probe(TITLE)
        self.window = self.focus(self.game)
        self.camera = self.enter_context(closing(Camera(self.window)))
        return self

    def probe(self, *arguments):
        return self.enter_context(closing(Probe(*arguments)))

    def focus(self, probe):
        info = until(lambda: find_window(self.desktop, Match(title=probe.title)))
        window = GameWindow(self.desktop, info)
        until(window.focus)
        return window

    def cover(self, geometry):
        """Another program's window that lies on top, while the game keeps the keyboard."""
        other = self.probe("Other", "60x60+700+500", "#ff0000")
        self.focus(other)
        until(self.window.focus)
        other.open("cover", "menu", geometry, "#ff0000")
        until(lambda: self.window.in_front() or self.window.focus())
        return other

    @cached_property
    def executor(self):
        guard = Guard(self.window, ["Multiplayer"], [STOP_KEY])
        return self.enter_context(closing(Executor(open_backend(), guard, self.hold_ms)))

    def observe(self, *marks):
        return Observation(until(self.camera.grab), marks, Scene.MENU)

    def do(self, *actions, seen=None):
        async def perform():
            for action in actions:
                await self.executor.perform(action, seen or self.observe())

        asyncio.run(perform())

    def shows(self, point, colour):
        """Waits for that colour at a screen point of the captured frame."""

        def look():
            frame = until(self.camera.grab)
            x, y = frame.from_screen(point)
            return frame if frame.pixels[y : y + 1, x : x + 1].tolist() == [[list(colour)]] else None

        return until(look)


def screens():
    """The kinds of desktop that the contract holds on here."""
    return ["windows"] if sys.platform == "win32" else ["openbox", "bare"]
