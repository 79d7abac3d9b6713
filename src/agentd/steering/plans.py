"""A few hundred ways to work the controls for the next second, and where each would take the player."""

import numpy as np

from agentd.steering.response import MOST_DELAY, Axis, Floats, Leap, Response

HORIZON = 30
TICKS = np.array([1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 21, 24, 27, 30], float)
"""The ticks ahead at which a plan is judged."""
_THEN_REST = (1, 2, 4, 7, 11, 17)
_THEN_OTHER = (2, 5, 10)
_FINER = (1, 2, 3, 4, 6, 8, 11, 15, 20)
_HALTS = (2, 4, 7, 10)
_FEW_CHOICES, _MANY_CHOICES = 5, 9
_TAKE_OFFS = (0, 2, 4, 7, 10, 14, 19, 2 * HORIZON)
_AT = TICKS.astype(int) - 1


class Plans:
    """Each is one setting for some ticks, and then another."""

    def __init__(self, response: Response, choices: Floats) -> None:
        self.response = response
        count = len(choices)
        rows = {(first, 0, ticks) for first in range(count) for ticks in _THEN_REST}
        switches = _FINER if count <= _FEW_CHOICES and not response.leap else _THEN_OTHER
        rows |= {(a, b, ticks) for a in range(count) for b in range(count) for ticks in switches if a != b}
        rows = {row for row in rows if count <= _MANY_CHOICES or 0 in row[:2]}
        first, second, switch = np.array(sorted(rows | {(a, a, 0) for a in range(count)})).T
        is_early = np.arange(HORIZON) < switch[:, None]
        settings = choices[np.where(is_early, first[:, None], second[:, None])]
        if count <= _FEW_CHOICES and not response.leap:  # on, a halt, and on again, as across a road
            halts = np.array(
                [(np.arange(HORIZON) - at) % HORIZON < ticks for at in _FINER[1:] for ticks in _HALTS]
            )
            settings = np.concatenate([settings, *(choices[np.where(halts, 0, a)] for a in range(1, count))])
        self._effects = np.zeros((len(settings), len(TICKS), 2))
        self._carries = [_carry(axis) if axis else None for axis in response.axes]
        for index, (axis, carry) in enumerate(zip(response.axes, self._carries, strict=True)):
            if axis and carry is not None:
                pushes = (settings @ axis.gains)[:, : HORIZON - axis.delay]
                self._effects[..., index] = pushes @ carry[:, axis.delay :].T
        self.first = settings[:, 0]
        """What each plan sends now."""
        self.speeds = np.maximum(np.abs(self._effects[:, 9]).max(0) / TICKS[9], 0.05)
        """How far the player can get in a tick, on each axis."""
        self._take_offs = np.zeros(0)
        if response.leap:
            self._take_offs = np.repeat(_TAKE_OFFS, len(settings)).astype(float)
            self._effects, self.first = (
                np.concatenate([a] * len(_TAKE_OFFS)) for a in (self._effects, self.first)
            )
            self.first[:, response.leap.control] = self._take_offs == 0
            self.speeds[response.leap.axis] = abs(response.leap.height) / response.leap.rise

    def paths(self, place: Floats, velocity: Floats, pending: Floats, ground: float | None) -> Floats:
        """Plans x ticks x 2. `ground` is where a player in the air is expected to land."""
        coasting = np.tile(place, (len(TICKS), 1))
        for index, (axis, carry) in enumerate(zip(self.response.axes, self._carries, strict=True)):
            if axis and carry is not None:
                pushes = np.full(HORIZON, axis.drift)
                pushes[: axis.delay] += pending[MOST_DELAY - axis.delay :] @ axis.gains
                pushes[0] += axis.keep * velocity[index]
                coasting[:, index] += carry @ pushes
        paths = self._effects + coasting
        if leap := self.response.leap:
            height = 0.0 if ground is None else max(0.0, (place[leap.axis] - ground) / leap.height)
            rising = 0.0 if ground is None else velocity[leap.axis] / leap.height
            paths[..., leap.axis] += (self._heights(leap, height, rising) - height) * leap.height
        return paths

    def _heights(self, leap: Leap, height: float, rising: float) -> Floats:
        """In heights of a whole jump. The next one cannot begin before this one has ended."""
        gravity = 2 / leap.rise**2
        landing = (rising + np.sqrt(rising**2 + 2 * gravity * height)) / gravity
        flying = (height + rising * TICKS - gravity / 2 * TICKS**2).clip(0)
        take_offs = np.where(self._take_offs + leap.delay >= landing, self._take_offs + leap.delay, np.inf)
        since = (TICKS - take_offs[:, None]).clip(0)
        return np.asarray(flying + (1 - (since / leap.rise - 1) ** 2).clip(0))


def _carry(axis: Axis) -> Floats:
    """Judged ticks x all ticks: how far a push in the one has carried the player by the other."""
    since = _AT[:, None] - np.arange(HORIZON) + 1
    return np.asarray((1 - axis.keep ** since.clip(0)) / (1 - axis.keep))
