"""What each system has to answer. Points and boxes are in real screen pixels, and may be negative."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from agentd.perception.geometry import Box, Point

OVERLAY_TITLE = "agentd"


@dataclass(frozen=True)
class WindowInfo:
    handle: int
    title: str
    window_class: str
    process: str
    pid: int | None


class StackedWindow(NamedTuple):
    box: Box
    ours: bool
    """Whether it belongs to the game."""


@dataclass(frozen=True)
class Layout:
    client: Box
    popups: tuple[Box, ...] = ()
    """The game's menus and dialogs, as far as they are on screen, topmost last."""
    hidden: bool = False
    above: tuple[StackedWindow, ...] = ()
    """All that is drawn over the game's window, tooltips and other programs included, topmost last."""

    @property
    def extent(self) -> Box:
        """The box around all that is the game's."""
        extent = self.client
        for layer in self.above:
            if layer.ours:
                extent = extent.union(layer.box)
        return extent


class Desktop(Protocol):
    """Any thread may call any method. Each raises GameLostError once the display is gone."""

    def windows(self) -> list[WindowInfo]:
        """Applications' main windows, minimised ones included."""

    def pointer(self) -> Point: ...

    def hides_pointer(self) -> bool:
        """Whether the system draws no pointer where it is now."""

    def screen(self) -> Box:
        """The box around all monitors."""

    def layout(self, game: WindowInfo) -> Layout | None:
        """None once the window is gone. Cheap enough for every frame."""

    def has_keyboard(self, game: WindowInfo) -> bool:
        """Whether a key would go to the game or to one of its popups."""

    def takes_click(self, game: WindowInfo, point: Point) -> bool:
        """Whether a click would go to the game's window, its frame included, or to one of its popups."""

    def activate(self, game: WindowInfo) -> None:
        """Asks for the window to be restored, raised and focused."""

    def place(self, game: WindowInfo, client: Box) -> None:
        """Asks for the window's client area to become this box."""

    def ask_to_close(self, game: WindowInfo) -> bool:
        """Does what the window's X does. False if the window takes no such request."""

    def answers(self, game: WindowInfo) -> bool | None:
        """Whether its program is reading events, or None if it cannot be asked. This may wait a moment."""

    def check_reachable(self, game: WindowInfo) -> None:
        """Raises GameLostError if the system would drop our input."""

    def close(self) -> None: ...
