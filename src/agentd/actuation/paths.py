"""The offsets that a drag or a look passes through. Each path ends exactly at (dx, dy)."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from agentd.perception.geometry import Point

_STEP_PIXELS = 20
_MOST_STEPS = 120


class OwnCursor(NamedTuple):
    """A cursor that the game draws, and moves by the pointer's motion. Both places are on the screen."""

    place: Point
    pointer: Point
    gain: float
    """How far it goes for each pixel of the pointer's."""

    def pointer_for(self, target: Point) -> Point:
        dx, dy = (round((to - at) / self.gain) for to, at in zip(target, self.place, strict=True))
        return Point(self.pointer.x + dx, self.pointer.y + dy)


def even_path(dx: int, dy: int, fewest: int) -> list[Point]:
    steps = min(max(math.ceil(math.hypot(dx, dy) / _STEP_PIXELS), fewest), _MOST_STEPS)
    return [Point(round(dx * step / steps), round(dy * step / steps)) for step in range(1, steps + 1)]


def timed_path(dx: int, dy: int, seconds: float) -> Iterator[Point]:
    """Goes by the clock, so that a late step does not slow the whole."""
    began, share = time.perf_counter(), 0.0
    while share < 1:
        share = min(1.0, (time.perf_counter() - began) / seconds)
        yield Point(round(dx * share), round(dy * share))
