"""What steering can do in one tick, and the order in which it tries that out."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, cycle, product
from typing import NamedTuple

import numpy as np

from agentd.steering.response import Floats, Response

DIRECTIONS = ("left", "right", "up", "down")
FIRE = "fire"
_STRIDES = (-1.0, -0.25, 0.0, 0.25, 1.0)
_FASTEST_POINTER = 0.045
"""Of the window's longer side in a tick."""
_TRIALS = ((0, 1, 2, 3, 1, 0, 3, 2), (2, 1, 0, 3, 2, 0, 3, 1), (0, 2, 3, 1, 1, 2, 3, 0))
_TRIAL_TICKS = ((6, 7, 11, 5, 5, 6, 6, 4), (14, 12, 13, 11, 5, 4, 6, 5), (15, 18, 12, 16, 5, 6, 14, 5))
_PAUSE_TICKS = 2


class Command(NamedTuple):
    keys: frozenset[str] = frozenset()
    """The controls to keep down."""
    motion: tuple[int, int] = (0, 0)
    """How far to move the pointer."""


class Keys:
    """A setting has a 1 for each of `DIRECTIONS` that is down."""

    def __init__(self, available: Sequence[str]) -> None:
        self._available = np.array([name in available for name in DIRECTIONS], float)
        self.rest = np.zeros(len(DIRECTIONS))

    def __str__(self) -> str:
        return "the keys"

    def trial(self, round_number: int) -> Iterator[Floats]:
        """Each key twice, for uneven times, so that no rhythm of the game's own can pass for an answer."""
        turn = round_number % len(_TRIALS)
        for key, ticks in zip(_TRIALS[turn], _TRIAL_TICKS[turn], strict=True):
            if self._available[key]:
                yield from [np.eye(len(DIRECTIONS))[key]] * ticks
                yield from [self.rest] * (_PAUSE_TICKS if self._available.sum() > 1 else ticks)

    def choices(self, response: Response) -> Floats:
        """Rest first. On each axis, the key that pushes hardest each way."""
        ways = []
        for axis in filter(None, response.axes):
            keys = [(sign * axis.gains).argmax() for sign in (-1, 1) if (sign * axis.gains).max() > 0]
            ways.append([self.rest, *np.eye(len(DIRECTIONS))[keys]])
        return np.array([np.max(settings, 0) for settings in product(*ways)])

    def command(self, setting: Floats) -> Command:
        return Command(frozenset(name for name, down in zip(DIRECTIONS, setting, strict=True) if down))


class Pointer:
    """A setting is a motion across and down."""

    def __init__(self, side: float) -> None:
        self._fastest = round(_FASTEST_POINTER * side)
        self.rest = np.zeros(2)

    def __str__(self) -> str:
        return "the pointer"

    def trial(self, round_number: int) -> Iterator[Floats]:
        """There and back, so that the pointer stays well inside the window."""
        for axis, sign, ticks in (0, 1, 5), (1, -1, 4), (0, -1, 7), (1, 1, 6):
            for way in sign, -sign:
                yield from [np.eye(2)[axis] * way * (self._fastest // 2)] * (ticks + round_number % 2)
                yield self.rest

    def choices(self, response: Response) -> Floats:
        used = np.any([axis.gains != 0 for axis in response.axes if axis], 0)
        strides = np.array(sorted(product(*(_STRIDES if use else [0.0] for use in used)), key=any))
        is_even = (np.abs(strides[:, 0]) == np.abs(strides[:, 1])) | (strides.prod(1) == 0)
        return np.asarray(np.round(strides[is_even] * self._fastest))

    def command(self, setting: Floats) -> Command:
        return Command(motion=(int(setting[0]), int(setting[1])))


Device = Keys | Pointer


def trials(devices: Sequence[Device], is_promising: Callable[[], bool]) -> Iterator[tuple[Device, Floats]]:
    """Each device in turn gets two rounds, and two more while something seems to answer it."""
    rounds = count()
    for device in cycle(devices):
        for turn in range(4):
            if turn < 2 or is_promising():
                yield from ((device, setting) for setting in device.trial(next(rounds)))
