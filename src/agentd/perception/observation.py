"""What perception hands upwards. Nothing here changes once it is made."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import touches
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
    off_screen: tuple[Box, ...] = ()

    @property
    def hidden(self) -> tuple[Box, ...]:
        """What is black only because it cannot be seen."""
        return *self.covered, *self.off_screen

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
    CHECKBOX = "checkbox"
    """Also a radio button or a switch. The box is one mark, and its caption another."""
    SLIDER = "slider"
    """The handle is one mark, and its caption another."""
    TRACK = "track"
    """The line along which a slider's handle moves."""
    DROPDOWN = "dropdown"
    FIELD = "field"
    TAB = "tab"
    THING = "thing"
    """Something in the game's world. Things have a numbering of their own."""


class Looks(NamedTuple):
    """Names with their chances or shares, the likeliest first."""

    symbols: tuple[tuple[str, float], ...] = ()
    colours: tuple[tuple[str, float], ...] = ()

    def chance(self, symbol: str) -> float:
        return next((chance for name, chance in self.symbols if name == symbol), 0.0)

    @property
    def symbol(self) -> str | None:
        """What it shows, where that is likelier than not."""
        name, chance = self.symbols[0] if self.symbols else ("", 0.0)
        return name if chance > 0.5 and name not in ("nothing", "other", "on", "off", "handle") else None

    @property
    def colour(self) -> str | None:
        return self.colours[0][0] if self.colours else None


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
    """For a checkbox and its caption: "on" or "off", or None where that is not sure."""
    looks: Looks = field(default_factory=Looks)
    control: Box | None = None
    """For a caption: its checkbox, or its slider's handle."""
    part: int | None = None
    """For a thing: 0 for the player, or the number of the order that is about it. `state` has the words."""
    track: tuple[Point, ...] = ()
    """Where a thing has been lately, the newest place first."""

    @property
    def is_plain(self) -> bool:
        """Text without an outline of its own."""
        return self.kind is Kind.TEXT or self.control is not None

    @property
    def is_outlined(self) -> bool:
        """Text on a control: a button, a dropdown, a field or a tab."""
        return bool(self.text) and self.kind in (Kind.BUTTON, Kind.DROPDOWN, Kind.FIELD, Kind.TAB)

    @property
    def is_bare(self) -> bool:
        """A control without printed text. An icon's text is its tooltip."""
        return self.kind is Kind.ICON or not self.text


@dataclass(frozen=True, eq=False)
class Observation:
    frame: Frame
    marks: tuple[Mark, ...]
    scene: Scene
    seconds: float = 0.0
    """How long perception took."""
    skimmed: NDArray[np.bool_] | None = None
    """The tiles of a moving picture on which text may have been overlooked."""
    things: tuple[Mark, ...] = ()
    """Only in a view of steering, whose other marks are from an older frame."""

    @property
    def labels(self) -> tuple[Mark, ...]:
        """The marks that have text."""
        return tuple(mark for mark in self.marks if mark.text)

    def is_skimmed(self, area: Box) -> bool:
        return self.skimmed is not None and touches(self.skimmed, area)

    def marks_at(self, point: Point) -> list[Mark]:
        """Smallest first."""
        return sorted((mark for mark in self.marks if mark.box.contains(point)), key=lambda m: m.box.area)
