"""Chooses the game's window among those that are open."""

import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import PureWindowsPath

import psutil

from agentd.errors import GameLostError, with_aside
from agentd.perception.windows.desktop import OVERLAY_TITLE, Desktop, WindowInfo

# Titles have dashes, apostrophes and invisible characters that no keyboard has.
_AS_TYPED = str.maketrans("‐–—‘’", "---''", "\u200b\u200e\u200f\u2060\ufeff")


@dataclass(frozen=True)
class Match:
    """All that is given must fit, in any letter case."""

    title: str | None = None
    """Part of the title."""
    window_class: str | None = None
    process: str | None = None
    """The program's file name, with or without .exe."""

    def fits(self, window: WindowInfo) -> bool:
        return (
            (not self.title or fold(self.title) in fold(window.title))
            and (not self.window_class or fold(self.window_class) == fold(window.window_class))
            and (not self.process or _program(self.process) == _program(window.process))
        )


def find_window(
    desktop: Desktop,
    match: Match,
    prefer_pids: Collection[int] = (),
    accept: Callable[[WindowInfo], bool] = lambda _window: True,
) -> WindowInfo | None:
    found = [window for window in candidates(desktop) if match.fits(window) and accept(window)]
    if launched := [window for window in found if window.pid in prefer_pids]:
        return max(launched, key=lambda window: _area(desktop, window))  # not its splash or console
    if len(found) > 1:
        error = GameLostError(
            f"{len(found)} windows match the game. "
            "Close the others, or narrow [window] with a longer `title`, a `class` or a `process`."
        )
        raise with_aside(error, _listing(found))
    return found[0] if found else None


def candidates(desktop: Desktop) -> list[WindowInfo]:
    """Leaves out our overlay, and the terminal that runs us, whose title often repeats the game's name."""
    ancestors = _ancestors()
    return [w for w in desktop.windows() if w.title != OVERLAY_TITLE and w.pid not in ancestors]


def describe_windows(desktop: Desktop) -> str:
    windows = candidates(desktop)
    return f"Open windows:\n{_listing(windows)}" if windows else "No windows are open."


def _ancestors() -> set[int]:
    try:
        return {parent.pid for parent in psutil.Process().parents()}
    except (psutil.Error, OSError):
        return set()


def _area(desktop: Desktop, window: WindowInfo) -> int:
    layout = desktop.layout(window)
    return layout.client.area if layout else 0


def _listing(windows: Iterable[WindowInfo]) -> str:
    # repr keeps a title's control characters away from the terminal.
    return "\n".join(f"  {w.title!r} (class {w.window_class!r}, process {w.process!r})" for w in windows)


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_AS_TYPED)


def _program(name: str) -> str:
    return fold(PureWindowsPath(name).name).removesuffix(".exe")
