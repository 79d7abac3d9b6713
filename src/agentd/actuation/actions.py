"""Every kind of input that can be sent. Points are on the frame.

`str(action)` says what was done in plain words, for the run's record. It never includes typed text.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from agentd.actuation.keys import Chord, show_chord
from agentd.perception.geometry import Point

Button = Literal["left", "right"]


@dataclass(frozen=True)
class Move:
    point: Point

    def __str__(self) -> str:
        return f"moved the pointer to {_place(self.point)}"


@dataclass(frozen=True)
class Click:
    point: Point
    button: Button = "left"
    count: int = 1
    seconds: float = 0.0
    """How long the button stays down, for a long press."""

    def __str__(self) -> str:
        return f"{_clicked(self.button, self.count, self.seconds)} at {_place(self.point)}"


@dataclass(frozen=True)
class Chase:
    """A click on something that moves. The pointer stays on it until the button is up again."""

    where: Callable[[], Point | None] = field(repr=False)
    """Where it is at this moment, or None while it is out of sight."""
    button: Button = "left"
    count: int = 1
    """0 only points at it."""
    seconds: float = 0.0

    def __str__(self) -> str:
        done = _clicked(self.button, self.count, self.seconds) if self.count else "pointed at"
        return f"{done} a moving target"


@dataclass(frozen=True)
class Drag:
    start: Point
    end: Point

    def __str__(self) -> str:
        return f"dragged from {_place(self.start)} to {_place(self.end)}"


@dataclass(frozen=True)
class Scroll:
    notches: int
    """Positive is down, or right."""
    point: Point
    sideways: bool = False

    def __str__(self) -> str:
        back, on = ("left", "right") if self.sideways else ("up", "down")
        return f"scrolled {on if self.notches > 0 else back} at {_place(self.point)}"


@dataclass(frozen=True)
class Press:
    chord: Chord

    def __str__(self) -> str:
        return f"pressed {show_chord(self.chord)}"


@dataclass(frozen=True)
class Hold:
    chord: Chord
    seconds: float

    def __str__(self) -> str:
        return f"held {show_chord(self.chord)} for {self.seconds:g} s"


@dataclass(frozen=True)
class Type:
    text: str = field(repr=False)

    def __str__(self) -> str:
        return "typed the text"


@dataclass(frozen=True)
class Look:
    """Relative mouse motion, as a camera reads it."""

    dx: int
    dy: int
    seconds: float = 0.0
    """How long to spread it over; 0 for as fast as a game can follow."""

    def __str__(self) -> str:
        time = f" over {self.seconds:g} s" if self.seconds else ""
        return f"moved the mouse by ({self.dx}, {self.dy}){time}"


@dataclass(frozen=True)
class Nudge:
    """Moves the pointer from wherever it is, at once, and never out of the window."""

    dx: int
    dy: int

    def __str__(self) -> str:
        return f"moved the pointer by ({self.dx}, {self.dy})"


Action = Nudge | Move | Click | Chase | Drag | Scroll | Press | Hold | Type | Look


def _place(point: Point) -> str:
    return f"({point.x}, {point.y})"


def _clicked(button: Button, count: int, seconds: float) -> str:
    if seconds:
        return f"long-pressed ({seconds:g} s)"
    return f"{'double-' if count > 1 else ''}{'right-' if button == 'right' else ''}clicked"
