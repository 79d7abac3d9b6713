"""A game of scripted screens. screens.py says how to write one."""

import asyncio
import time

from agentd.perception.geometry import Box, Point
from agentd.run.state import Pause
from tests.support.fake.screens import HEIGHT, WIDTH, draw


class ScriptedGame:
    def __init__(self, screens, state):
        self.screens, self.state = screens, state
        self.shown = []
        """The names of the screens, in the order in which they came up."""
        self.inputs = []
        """The buttons that were clicked and the keys that were pressed. A click beside all buttons is "?"."""
        self.times = []
        """When each input came, in seconds since the start."""
        self.down, self.pointer = set(), Point(WIDTH + 50, HEIGHT + 50)
        self.pictures, self.session = [], None
        self.covered, self.has_focus = (), True
        self._began, self._drawn = time.perf_counter(), None

    @property
    def now(self):
        return time.perf_counter() - self._began

    @property
    def screen(self):
        screen = self.screens[self.shown[-1]]
        return screen() if callable(screen) else screen

    @property
    def picture(self):
        """The same object for as long as nothing changes."""
        screen = self.screen
        looks = [*map(screen.get, ("title", "note", "pixels")), [*screen.get("buttons", ())], self.covered]
        if looks != self._drawn:
            self._drawn = looks
            self.pictures.append(draw(screen, self.covered))
        return self.pictures[-1]

    def go(self, where):
        name = where(self) if callable(where) else where
        if not name or self.shown[-1:] == [name]:
            return
        self.shown.append(name)
        if "after" in self.screen:
            (seconds, onwards), visit = self.screen["after"], len(self.shown)
            self.later(seconds, lambda _: len(self.shown) == visit and self.go(onwards))
        self.screen.get("shown", bool)(self)

    def later(self, seconds, happening):
        asyncio.get_running_loop().call_later(seconds, happening, self)

    def cover(self, seconds, box=None):
        """Another program's window lies over the game, without taking the keyboard."""
        self.covered = (box or Box(20, 10, WIDTH - 20, HEIGHT - 10),)
        self.later(seconds, lambda _: setattr(self, "covered", ()))

    def pause(self, seconds):
        """As with the pause key."""
        self.state.set_pause(Pause.USER)
        self.later(seconds, lambda _: self.state.resume())

    def lose_focus(self, seconds):
        self.has_focus = False
        self.later(seconds, lambda _: setattr(self, "has_focus", True))

    def click(self):
        name = next((name for name, box in self.picture.controls.items() if box.contains(self.pointer)), "?")
        self._react(name, "buttons")

    def press(self, key):
        self._react(key, "keys")

    def _react(self, name, table):
        self.inputs.append(name)
        self.times.append(self.now)
        where = self.screen.get(table, {}).get(name)
        self.later(self.screen.get("delay", 0), lambda _: self.go(where))
