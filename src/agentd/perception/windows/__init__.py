"""Finding the game's window, and knowing where it is and what covers it."""

import sys

from agentd.errors import GameLostError
from agentd.perception.windows.desktop import OVERLAY_TITLE, Desktop, Layout, StackedWindow, WindowInfo
from agentd.perception.windows.game import GameWindow
from agentd.perception.windows.lookup import Match, describe_windows, find_window

__all__ = [
    "OVERLAY_TITLE",
    "Desktop",
    "GameWindow",
    "Layout",
    "Match",
    "StackedWindow",
    "WindowInfo",
    "describe_windows",
    "find_window",
    "open_desktop",
]


def open_desktop() -> Desktop:
    if sys.platform == "win32":
        from agentd.perception.windows.win32 import Win32Desktop

        return Win32Desktop()
    elif sys.platform == "darwin":  # noqa: RET505 - mypy follows platforms only through if and else
        raise GameLostError(
            "agentd cannot see or drive windows on macOS. Run it on Windows, or on Linux with X11; "
            "`agentd look` and `agentd ground` work on screenshots here."
        )
    else:
        from agentd.perception.windows.x11 import X11Desktop

        return X11Desktop()
