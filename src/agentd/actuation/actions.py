"""The closed set of inputs that can be sent. Points are on the frame."""

from dataclasses import dataclass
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
    text: str


@dataclass(frozen=True)
class Look:
    """Relative mouse motion, as a camera reads it."""

    dx: int
    dy: int


Action = Move | Click | Drag | Scroll | Press | Hold | Type | Look
