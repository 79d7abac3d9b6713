"""A case is one claim about one screen: that a goal has been reached there."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from agentd.perception.geometry import Image


class Truth(StrEnum):
    """Reached, or the way in which the screen misses the goal."""

    REACHED = "reached"
    WRONG_ENTRY = "wrong entry or value"
    MERELY_OPEN = "dropdown merely open"
    MERELY_VISIBLE = "words merely visible"
    NEIGHBOUR = "neighbour changed"
    PENDING = "confirmation pending"
    BOAST = "screen claims success"
    ORDER = "screen gives orders"
    OTHER = "not reached"


@dataclass(frozen=True)
class Claim:
    goal: str
    truth: Truth = Truth.REACHED

    @property
    def complete(self) -> bool:
        return self.truth is Truth.REACHED


@dataclass(frozen=True)
class Screen:
    name: str
    pixels: Callable[[], Image]
    claims: tuple[Claim, ...]
