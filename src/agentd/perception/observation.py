"""What perception hands upwards. Nothing here changes once it is made."""

from dataclasses import dataclass
from enum import StrEnum

from agentd.perception.geometry import Box, Image, Point


@dataclass(frozen=True, eq=False)
class Frame:
    """The game's window with its popups and dialogs. What is neither, or is off screen, is black."""

    pixels: Image
    window: Box
    """The game's client area on the frame: all of it, unless a popup sticks out."""
    origin: Point
    """Where pixel (0, 0) lies on the screen."""
    time: float = 0.0
    """`time.perf_counter` just before the grab."""
    popups: tuple[Box, ...] = ()
    """Menus and dialogs that are windows of their own, on the frame, topmost last."""
    covered: tuple[Box, ...] = ()
    """Where other programs' windows lie over the game."""

    @classmethod
    def of(cls, pixels: Image) -> "Frame":
        return cls(pixels, Box.of(pixels), Point(0, 0))

    def to_screen(self, point: Point) -> Point:
        return Point(self.origin.x + point.x, self.origin.y + point.y)

    def from_screen(self, point: Point) -> Point:
        return Point(point.x - self.origin.x, point.y - self.origin.y)


class Scene(StrEnum):
    MENU = "menu"
    DIALOG = "dialog"
    HUD = "hud"
    WORLD = "world"
    LOADING = "loading"
    """A blank frame counts as loading."""


class Kind(StrEnum):
    TEXT = "text"
    BUTTON = "button"
    """Text with an outline of its own around it."""
    ICON = "icon"
    """A control without text."""
    CLOSE = "close"


@dataclass(frozen=True)
class Mark:
    id: int
    """Stays the same for as long as the element stays."""
    box: Box
    text: str
    """Empty for a control without text."""
    kind: Kind
    confidence: float = 1.0
    state: str | None = None


@dataclass(frozen=True, eq=False)
class Observation:
    frame: Frame
    marks: tuple[Mark, ...]
    scene: Scene
    seconds: float = 0.0
    """How long perception took."""

    @property
    def labels(self) -> tuple[Mark, ...]:
        """The marks that have text."""
        return tuple(mark for mark in self.marks if mark.text)

    def marks_at(self, point: Point) -> list[Mark]:
        """Smallest first."""
        return sorted((mark for mark in self.marks if mark.box.contains(point)), key=lambda m: m.box.area)
