"""What stands for the system between agentd and a scripted game."""

import asyncio
import time
from dataclasses import replace

import cv2

from agentd.actuation.backends import Switch
from agentd.errors import GameLostError
from agentd.game.lifecycle import GameClosedError
from agentd.perception.capture import RATE
from agentd.perception.geometry import Box, Point
from agentd.perception.windows import GameWindow
from agentd.perception.windows.desktop import Layout, StackedWindow, WindowInfo
from tests.support.fake.screens import HEIGHT, WIDTH, lettering

CLIENT = Box(0, 0, WIDTH, HEIGHT)
_REMEMBERED = 60


class Desktop:
    def __init__(self, game):
        self.game = game

    def pointer(self):
        return self.game.pointer

    def hides_pointer(self):
        return False

    def screen(self):
        return Box(0, 0, 2 * WIDTH, 2 * HEIGHT)

    def layout(self, _info):
        above = tuple(StackedWindow(box, ours=False) for box in self.game.covered)
        return None if "ends" in self.game.screen else Layout(CLIENT, above=above)

    def has_keyboard(self, _info):
        return self.game.has_focus

    def takes_click(self, _info, point):
        return not any(box.contains(point) for box in self.game.covered)

    def activate(self, _info):
        self.game.has_focus = True


class Process:
    """Stands for game/lifecycle.py's Game."""

    def __init__(self, game, launched):
        self.game, self.launched_at = game, time.perf_counter() if launched else None
        self.window = GameWindow(Desktop(game), WindowInfo(1, "Tidewatch", "", "", None))

    def follow(self, starting):
        if self.game.screen.get("ends") == "crashed":
            raise GameLostError("The game crashed: signal 11.")
        raise GameClosedError("The game closed before the task was done.")


class Backend:
    """A switch's code is its name."""

    def __init__(self, game):
        self.game = game

    def key(self, name):
        return Switch("key", name)

    letter = key

    def button(self, name):
        return Switch("button", name)

    def wheel(self, down, sideways=False):
        return Switch("key", f"wheel {(('up', 'down'), ('left', 'right'))[sideways][down]}")

    def spell(self, character):
        return (self.key(character),)

    def typing_locks(self):
        return ()

    modifiers_down = typing_locks

    def send(self, switch, down):
        (self.game.down.add if down else self.game.down.discard)(switch.code)
        if switch.kind == "key" and down:
            self.game.press(switch.code)
        elif switch.kind == "button" and not down:
            self.game.click()

    def move_to(self, x, y):
        self.game.pointer = Point(x, y)

    def move_by(self, dx, dy):
        self.move_to(self.game.pointer.x + dx, self.game.pointer.y + dy)

    def close(self):
        pass


class Camera:
    """The capture source and the Perceiver in one: it knows what it has shown."""

    def __init__(self, game):
        self.game, self._shown = game, {}

    def open(self, deliver, _may_rest):
        self._deliver = deliver
        return self

    def start(self):
        self._next = asyncio.get_running_loop().call_later(1 / RATE, self.start)
        if "ends" in self.game.screen:
            self._deliver(None)
        else:
            seen = self.game.picture.seen
            self._shown[id(seen.frame.pixels)] = self._shown.pop(id(seen.frame.pixels), seen)
            if len(self._shown) > _REMEMBERED:
                del self._shown[next(iter(self._shown))]
            self._deliver(replace(seen.frame, time=time.perf_counter()))

    def stop(self):
        self._next.cancel()

    def observe(self, frame, _full_read_areas=(), _is_at_rest=False):
        return replace(self._shown[id(frame.pixels)], frame=frame)

    def has_same_words(self, seen, frame):
        return False

    def reset(self):
        pass

    def read_line(self, image):
        def shows(patch):
            fits = patch.shape[0] <= image.shape[0] and patch.shape[1] <= image.shape[1]
            return fits and cv2.matchTemplate(image, patch, cv2.TM_SQDIFF_NORMED).min() < 0.01

        texts = {mark.text: None for seen in self._shown.values() for mark in seen.labels}
        return " ".join(text for text in texts if shows(lettering(text)))
