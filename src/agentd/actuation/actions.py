"""The closed set of inputs that can be sent. Points are on the frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from agentd.actuation.keys import Chord
from agentd.perception.geometry import Point

Button = Literal["left", "right"]


@dataclass(frozen=True)
class Move:
    point: Point


@dataclass(frozen=True)
class Click:
    point: Point
    button: Button = "left"
    count: int = 1


@dataclass(frozen=True)
class Chase:
    """A click on something that moves. The pointer stays on it until the button is up again."""

    where: Callable[[], Point | None] = field(repr=False)
    """Where it is at this moment, or None while it is out of sight."""
    button: Button = "left"
    count: int = 1
    """0 only points at it."""


@dataclass(frozen=True)
class Drag:
    start: Point
    end: Point


@dataclass(frozen=True)
class Scroll:
    notches: int
    """Positive is down."""
    point: Point


@dataclass(frozen=True)
class Press:
    chord: Chord


@dataclass(frozen=True)
class Hold:
    chord: Chord
    seconds: float


@dataclass(frozen=True)
class Type:
    text: str = field(repr=False)


@dataclass(frozen=True)
class Look:
    """Relative mouse motion, as a camera reads it."""

    dx: int
    dy: int
    seconds: float = 0.0
    """How long to spread it over; 0 for as fast as a game can follow."""


Action = Move | Click | Chase | Drag | Scroll | Press | Hold | Type | Look
