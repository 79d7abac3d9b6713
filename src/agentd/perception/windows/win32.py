"""The desktop on Windows."""

import os

from agentd.errors import GameLostError
from agentd.perception.geometry import Box, Point
from agentd.perception.windows.desktop import OVERLAY_TITLE, Layout, StackedWindow, WindowInfo
from agentd.perception.windows.dpi import use_real_pixels
from agentd.perception.windows.win32api import (
    WS_EX_APPWINDOW,
    WS_EX_LAYERED,
    WS_EX_TOOLWINDOW,
    WS_EX_TRANSPARENT,
    Win32,
)

_DIALOG_CLASS, _MENU_CLASS, _TOOLTIP_CLASS = "#32770", "#32768", "tooltips_class32"


class Win32Desktop:
    def __init__(self) -> None:
        use_real_pixels()  # before mss: the first library to choose a DPI mode wins
        self._api = Win32()
        self._pointer = Point(0, 0)

    def windows(self) -> list[WindowInfo]:
        api = self._api
        terminal = {api.console(), *api.owners(api.console())}  # it need not be an ancestor's
        found = []
        for window in dict.fromkeys(api.all_windows()):
            if window not in terminal and api.is_visible(window) and self._is_application(window):
                pid = api.pid(window)
                found.append(
                    WindowInfo(
                        window, api.title(window), api.window_class(window), api.process_name(pid), pid
                    )
                )
        return found

    def pointer(self) -> Point:
        self._pointer = self._api.pointer() or self._pointer  # Windows does not say while it is locked
        return self._pointer

    def hides_pointer(self) -> bool:
        return self._api.hides_pointer()

    def screen(self) -> Box:
        return self._api.screen()

    def layout(self, game: WindowInfo) -> Layout | None:
        api, screen = self._api, self.screen()
        client = api.client_box(game.handle)
        if api.pid(game.handle) != game.pid:  # gone, or the handle is another program's by now
            return None
        if not self._is_drawn(game.handle) or not client.intersect(screen).area or api.is_locked():
            return Layout(client, hidden=True)
        popups, above = [], []
        for window in filter(self._is_drawn, api.windows_above(game.handle)):
            box = api.drawn_box(window).intersect(screen)
            ours = self._belongs(game, window)
            if not box.area or self._is_see_through(window, None if ours else box.intersect(client)):
                continue
            above.append(StackedWindow(box, ours))
            if ours and api.window_class(window) != _TOOLTIP_CLASS:
                popups.append(box)
        return Layout(client, tuple(popups), False, tuple(above))

    def has_keyboard(self, game: WindowInfo) -> bool:
        return self._belongs(game, self._api.foreground())

    def takes_click(self, game: WindowInfo, point: Point) -> bool:
        # Monitors of different sizes leave gaps in the box around them.
        return self._api.on_a_monitor(point) and self._belongs(game, self._api.window_at(point))

    def activate(self, game: WindowInfo) -> None:
        self._api.activate(game.handle)

    def place(self, game: WindowInfo, client: Box) -> None:
        self._api.place(game.handle, client)

    def ask_to_close(self, game: WindowInfo) -> bool:
        return self._api.ask_to_close(game.handle)

    def answers(self, game: WindowInfo) -> bool:
        return self._api.answers(game.handle)

    def check_reachable(self, game: WindowInfo) -> None:
        check_integrity(game, self._api.integrity(game.pid or 0), self._api.integrity(os.getpid()))

    def close(self) -> None:
        """Nothing is kept open."""

    def _is_drawn(self, window: int) -> bool:
        return self._api.is_visible(window) and not self._api.is_minimised(window)

    def _is_application(self, window: int) -> bool:
        api = self._api
        style = api.extended_style(window)
        if style & WS_EX_TOOLWINDOW and not style & WS_EX_APPWINDOW:
            return False
        # Some toolkits have a window of no size own their main one.
        owned = any(api.is_visible(owner) and api.drawn_box(owner).area for owner in api.owners(window))
        return not owned and api.window_class(window) != _MENU_CLASS and api.drawn_box(window).area > 0

    def _belongs(self, game: WindowInfo, window: int) -> bool:
        """The game's window, a menu or a dialog; not a second main window of the same program."""
        api = self._api
        if window == game.handle:
            return True
        if not window or api.title(window) == OVERLAY_TITLE:
            return False
        if game.handle in api.owners(window):
            return True
        return api.pid(window) == game.pid and (
            api.window_class(window) == _DIALOG_CLASS or not self._is_application(window)
        )

    def _is_see_through(self, window: int, overlap: Box | None) -> bool:
        """Our overlay is. Graphics drivers and chat programs keep such a window over the whole screen."""
        style = self._api.extended_style(window)
        if not style & WS_EX_LAYERED:
            return False
        if style & WS_EX_TRANSPARENT:
            return True
        return overlap is not None and overlap.area > 0 and self._api.window_at(overlap.centre) != window


def check_integrity(game: WindowInfo, theirs: int | None, ours: int | None) -> None:
    """Windows drops input to a more privileged process, and reports success."""
    if theirs is not None and ours is not None and theirs > ours:
        raise GameLostError(
            f"{game.title!r} runs as administrator and agentd does not, so Windows would drop our input. "
            "Start the game and its launcher normally, or run agentd as administrator too."
        )
