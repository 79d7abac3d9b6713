"""What every test game offers."""

from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

STEPS_A_SECOND = 60
KEYS = ("left", "right", "up", "down", "space")

Picture: TypeAlias = NDArray[np.uint8]
Pointer: TypeAlias = tuple[int, int] | None


class ArcadeGame(Protocol):
    """A simulation without a clock. The same seed and the same input give the same play."""

    def step(self, keys: frozenset[str], pointer: Pointer = None) -> None:
        """Advances by a sixtieth of a second, with these of `KEYS` held and the pointer on that pixel."""

    def draw(self) -> Picture:
        """A new picture, in BGR, always of the same size."""

    def tally(self) -> dict[str, float]:
        """How well the game has been played so far."""


def axis(keys: frozenset[str], less: str, more: str) -> int:
    return (more in keys) - (less in keys)
