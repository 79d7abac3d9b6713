"""Our Windows code, from capture to click, against a model of how Windows scales coordinates."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from mss.screenshot import ScreenShot

from agentd.actuation.backends import win32 as backend
from agentd.actuation.guard import Guard
from agentd.errors import GameLostError
from agentd.perception import capture
from agentd.perception.geometry import Box, Point
from agentd.perception.windows import GameWindow, WindowInfo, dpi, win32api
from agentd.perception.windows.win32 import Win32Desktop

# In real pixels. The game is on a second monitor, left of and above the first.
SCREEN, CLIENT = Box(-1200, -300, 600, 600), Box(-1111, -257, -310, 194)
CORNERS = [Point(x, y) for y in (CLIENT.y0, CLIENT.y1 - 1) for x in (CLIENT.x0, CLIENT.x1 - 1)]
GAME = WindowInfo(7, "Game", "", "game.exe", 7)
ANSWERS = {
    **dict.fromkeys(["IsWindowVisible", "OpenInputDesktop", "CloseDesktop", "MonitorFromPoint"], 1),
    **dict.fromkeys(["GetMenu", "IsIconic", "GetWindow", "DwmGetWindowAttribute", "close"], 0),
    **dict.fromkeys(["GetForegroundWindow", "WindowFromPoint", "GetAncestor"], GAME.handle),
}


class Windows:
    """A thread that is not aware of scaling gets scaled positions. A grab has real pixels in any case."""

    def __init__(self, scale, may_choose):
        self.scale, self.may_choose = scale, may_choose
        self.process, self.thread, self.cursor = 0, threading.local(), Point(0, 0)
        self.pixels = np.zeros((SCREEN.height, SCREEN.width, 4), np.uint8)
        for number, (x, y) in enumerate(CORNERS, 1):
            self.pixels[y - SCREEN.y0, x - SCREEN.x0] = number

    def __getattr__(self, name):
        return lambda *_: ANSWERS[name]

    def shown(self, *values):
        return [round(value / self.factor()) for value in values]

    def factor(self):
        return 1 if self.GetThreadDpiAwarenessContext() else self.scale

    def SetProcessDpiAwarenessContext(self, context):
        self.process = context if "process" in self.may_choose else self.process

    def SetThreadDpiAwarenessContext(self, context):
        if "thread" in self.may_choose:
            self.thread.context = context

    def GetThreadDpiAwarenessContext(self):
        return vars(self.thread).get("context", self.process)

    def GetAwarenessFromDpiAwarenessContext(self, context):
        return 2 if context in (-3, -4) else 0

    def GetSystemMetrics(self, index):
        return self.shown(SCREEN.x0, SCREEN.y0, SCREEN.width, SCREEN.height)[index - 76]

    def GetWindowThreadProcessId(self, _window, pid):
        pid._obj.value = GAME.pid

    def GetClientRect(self, _window, rect):
        rect[2:] = self.shown(CLIENT.width, CLIENT.height)

    def ClientToScreen(self, _window, point):
        point._obj.x, point._obj.y = self.shown(CLIENT.x0, CLIENT.y0)

    def GetCursorPos(self, point):
        point._obj.x, point._obj.y = self.shown(*self.cursor)
        return 1

    def SetCursorPos(self, x, y):
        self.cursor = Point(round(x * self.factor()), round(y * self.factor()))

    def SendInput(self, count, inputs, _size):
        mouse = inputs[0].event.mouse
        self.cursor = Point(
            SCREEN.x0 + mouse.dx * SCREEN.width // 65536, SCREEN.y0 + mouse.dy * SCREEN.height // 65536
        )
        return count

    def grab(self, box):
        pixels = Box(*box).shift(-SCREEN.x0, -SCREEN.y0).crop(self.pixels)
        return ScreenShot.from_size(bytearray(pixels.tobytes()), *pixels.shape[1::-1])


def game_on(windows, monkeypatch):
    for module in (dpi, win32api, backend):
        monkeypatch.setattr(module, "load", lambda *_, **__: windows)
    monkeypatch.setattr(dpi, "_thread", threading.local())
    monkeypatch.setattr(capture.mss, "MSS", lambda: windows)
    return GameWindow(Win32Desktop(), GAME)


@pytest.mark.parametrize("scale", [1.25, 1.5])
@pytest.mark.parametrize("may_choose", [("process", "thread"), ("thread",)], ids=["free", "overridden"])
def test_the_corners_are_hit_on_a_scaled_monitor_with_a_negative_origin(monkeypatch, scale, may_choose):
    windows = Windows(scale, may_choose)
    window = game_on(windows, monkeypatch)
    with ThreadPoolExecutor(1) as capture_thread:
        frame = capture_thread.submit(capture.Camera(window).grab).result()
    guard = Guard(window, [], [])
    for number, corner in enumerate(CORNERS, 1):
        ((y, x),) = np.argwhere(frame.pixels[..., 0] == number).tolist()
        target = guard.locate(frame, Point(x, y))
        backend.Win32Backend().move_to(*target)
        guard.check_press(target)
        assert windows.cursor == corner


def test_without_real_pixels_nothing_is_seen_or_sent(monkeypatch):
    windows = Windows(1.5, ())
    for call in (lambda: game_on(windows, monkeypatch), lambda: backend.Win32Backend().move_to(5, 5)):
        with pytest.raises(GameLostError, match="high DPI"):
            call()
