"""The game's window, the same on every system."""

import time
from collections.abc import Callable

from agentd.perception.geometry import Box, Point
from agentd.perception.windows.desktop import Desktop, Layout, WindowInfo

_ANSWER_SECONDS = 1.0
_POLL_SECONDS = 0.01


class GameWindow:
    """Safe to share between threads: each method reads `info` once, and `attach` replaces it whole."""

    def __init__(self, desktop: Desktop, info: WindowInfo) -> None:
        self.desktop = desktop
        self.info = info

    def attach(self, info: WindowInfo) -> None:
        """Follows the game to a new window."""
        self.info = info

    def layout(self) -> Layout | None:
        """None once the window is gone."""
        return self.desktop.layout(self.info)

    def in_front(self) -> bool:
        """Whether the game or one of its popups has the keyboard."""
        info = self.info
        layout = self.desktop.layout(info)
        return (
            layout is not None
            and not layout.hidden
            and not _buried(layout, self.desktop.screen())
            and self.desktop.has_keyboard(info)
        )

    def owns(self, point: Point) -> bool:
        """Whether a click at this screen point would reach the game. Its title bar does not count."""
        info = self.info
        layout = self.desktop.layout(info)
        if layout is None or layout.hidden or not self.desktop.screen().contains(point):
            return False
        inside = any(box.contains(point) for box in (layout.client, *layout.popups))
        return inside and self.desktop.takes_click(info, point)

    def focus(self) -> bool:
        """Brings the game to the front, waiting up to a second. The system may decline."""
        self.desktop.activate(self.info)
        return _soon(self.in_front)

    def resize(self, width: int, height: int) -> bool:
        """Sizes the client area and moves it onto the screen, waiting up to a second. It may decline."""
        layout, screen = self.layout(), self.desktop.screen()
        if layout is None:
            return False
        x = max(screen.x0, min(layout.client.x0, screen.x1 - width))
        y = max(screen.y0, min(layout.client.y0, screen.y1 - height))
        wanted = Box(x, y, x + width, y + height)
        if wanted != layout.client:
            self.desktop.place(self.info, wanted)
            _soon(lambda: (now := self.layout()) is None or now.client == wanted)
        after = self.layout()
        return after is not None and (after.client.width, after.client.height) == (width, height)

    def check_reachable(self) -> None:
        self.desktop.check_reachable(self.info)


def _buried(layout: Layout, screen: Box) -> bool:
    # A screen locker covers everything and takes the keyboard without moving the focus.
    shown = layout.extent.intersect(screen)
    return any(not layer.ours and shown.share_inside(layer.box) == 1 for layer in layout.above)


def _soon(condition: Callable[[], bool]) -> bool:
    deadline = time.perf_counter() + _ANSWER_SECONDS
    while not condition():
        if time.perf_counter() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
