"""What the controls do to a thing, learned from its track. Time is in ticks here.

On each axis, velocity = keep * the velocity before + gains . the controls some ticks ago + drift. That covers
delay, inertia and gravity. A jump does not fit it, and is a `Leap`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agentd.perception.capture import RATE

Floats = NDArray[np.float64]

MOST_DELAY = 7
_KEEPS = np.array([0.0, 0.35, 0.6, 0.75, 0.86, 0.93, 0.98])
_SMOOTH, _AHEAD = 3, 4
"""Velocities are taken over several ticks, and foretold several ticks ahead, since single frames jitter."""
_LONGEST_GAP_S = 0.15
_FEWEST_SAMPLES = 24
_FEWEST_CHANGES = 8
_TUNING = 1.25
_FROZEN_TICKS = 7
_PRIOR = 4.0
_NEGLIGIBLE = 0.3
_HEAVY = 0.8
_STEADY = 0.1
_POWERS = _KEEPS[:, None] ** np.arange(_AHEAD)
_NEW_AXIS_FIT = 0.7
_SMOOTH_FIT = 0.85, 0.6
"""No jump fits so well: in the trial, and in play."""
_LEAP_TICKS = 42
_SHORTEST_HOLD = 8


class Samples(NamedTuple):
    """One row for each tick."""

    places: Floats
    is_seen: NDArray[np.bool_]
    controls: Floats

    @classmethod
    def of(cls, track: Sequence[Sequence[float]], log: Sequence[Sequence[float]]) -> "Samples":
        """Each row of both begins with its time. Frames come unevenly, so both are laid on whole ticks."""
        seen, sent = np.array(track), np.array(log)
        times = np.arange(seen[-1, 0], max(seen[0, 0], sent[0, 0]) - 1e-6, -1 / RATE)[::-1]
        after = np.searchsorted(seen[:, 0], times - 1e-6).clip(1, len(seen) - 1)
        places = np.stack([np.interp(times, seen[:, 0], seen[:, axis]) for axis in (1, 2)], 1)
        spans = np.append(np.diff(sent[:, 0]), 1 / RATE)
        totals = np.vstack([0 * sent[0, 1:], np.cumsum(sent[:, 1:] * spans[:, None], 0)])
        moments, edges = (
            np.append(sent[:, 0], sent[-1, 0] + 1 / RATE),
            np.append(times, seen[-1, 0] + 1 / RATE),
        )
        controls = np.stack([np.diff(np.interp(edges, moments, total)) * RATE for total in totals.T], 1)
        return cls(places, np.diff(seen[:, 0])[after - 1] < _LONGEST_GAP_S, controls)


@dataclass(frozen=True)
class Axis:
    keep: float
    delay: int
    gains: Floats
    drift: float
    fit: float
    """The share of the motion that only the controls explain."""

    @property
    def reach(self) -> float:
        return float(_reach(self.keep))


def _reach(keep: float | Floats) -> Floats:
    """How many ticks' worth of a push is gathered in a third of a second."""
    return np.asarray((1 - keep**10) / (1 - keep))


class Leap(NamedTuple):
    control: int
    axis: int
    height: float
    """With its sign on the axis."""
    rise: float
    """Ticks from take-off to the top."""
    delay: int


@dataclass(frozen=True)
class Response:
    axes: tuple[Axis | None, Axis | None]
    leap: Leap | None = None

    @property
    def fit(self) -> float:
        return max(axis.fit for axis in self.axes if axis)

    @property
    def is_one_sided(self) -> bool:
        """Nothing takes the player back on some axis, so a control has probably been overlooked."""
        pushes = [np.append(axis.gains, axis.drift) for axis in self.axes if axis]
        is_keys = max(map(len, pushes)) > 3
        return is_keys and any(min(push) >= 0 or max(push) <= 0 for push in pushes)

    @property
    def line(self) -> int | None:
        """The only axis on which the player moves, if there is just one."""
        return None if all(self.axes) else int(self.axes[0] is None)


def learn(samples: Samples, grain: float, least_fit: float, known: Response | None = None) -> Response | None:
    """None unless the controls explain that much of the motion on an axis. What is `known` is a start."""
    spans, axes = spans_of(samples.places), list[Axis | None]()
    for index, old in enumerate(known.axes if known else (None, None)):
        is_wobble = not old and spans[index] < 0.1 * spans.max()  # only its shape has changed
        is_leap = known and known.leap and known.leap.axis == index
        new = None if is_wobble or is_leap else _axis(samples, index, grain, old)
        least = _NEW_AXIS_FIT if known and not old else max(least_fit, 0.8 * old.fit if old else 0)
        axes.append(new if new and new.fit >= least else old)
    if leap := _leap(samples, grain, known.leap if known else None):
        rival, other = axes[leap.axis], axes[1 - leap.axis]
        if not other or other.gains[leap.control] or (rival and rival.fit > _SMOOTH_FIT[known is not None]):
            leap = known.leap if known else None
        else:
            axes[leap.axis] = None
    speeds = [np.abs(axis.gains).max() * axis.reach if axis else 0.0 for axis in axes]
    across, down = (
        axis if speed > 0.12 * max(speeds) else None for axis, speed in zip(axes, speeds, strict=True)
    )
    return Response((across, down), leap) if across or down else None


def spans_of(places: Floats) -> Floats:
    """How far it has gone on each axis. Being carried along steadily, as on a road, does not count."""
    straight = np.linspace(places[0], places[-1], len(places))
    whole, aside = np.ptp(places, axis=0), np.ptp(places - straight, axis=0)
    return np.asarray(np.where(aside < _STEADY * whole, aside, whole))


def fit_of(samples: Samples, grain: float) -> float | None:
    """How well the controls explain the motion. None if there is too little of it to tell."""
    return max((axis.fit for index in (0, 1) if (axis := _axis(samples, index, grain, None))), default=None)


def _axis(samples: Samples, index: int, grain: float, old: Axis | None) -> Axis | None:
    spoilt = _spoilt(samples, index, grain, in_play=old is not None)
    axis = old or _fitted(samples, index, grain, None, spoilt)
    if axis and axis.keep > _HEAVY:  # it rebounds from the ends of its way, which no control explains
        places = samples.places[:, index]
        steps = np.abs(np.diff(places, prepend=places[0]))
        arrival, room = (
            np.maximum(steps, np.roll(steps, 1)),
            np.minimum(places - places.min(), places.max() - places),
        )
        return _fitted(samples, index, grain, old, spoilt | ((arrival > 2 * grain) & (room < 0.6 * arrival)))
    return _fitted(samples, index, grain, old, spoilt) if old else axis


def _fitted(
    samples: Samples, index: int, grain: float, old: Axis | None, spoilt: NDArray[np.bool_]
) -> Axis | None:
    places, first = samples.places[:, index], _SMOOTH
    if len(places) < first + _AHEAD + _FEWEST_SAMPLES or np.ptp(places) < 5 * grain:
        return None
    ticks = np.arange(first, len(places) - _AHEAD)
    ticks = ticks[np.convolve(spoilt, np.ones(_SMOOTH + _AHEAD))[ticks + _AHEAD] == 0]
    if len(ticks) < _FEWEST_SAMPLES:
        return None
    if old and np.count_nonzero(np.diff(np.sign(samples.controls[ticks] @ old.gains))) < _FEWEST_CHANGES:
        return None
    velocity = (places - np.roll(places, _SMOOTH)) / _SMOOTH
    controls = np.pad(samples.controls, ((0, _SMOOTH + MOST_DELAY), (0, 0)))  # what came before is at rest
    pushes = sum(np.roll(controls, lag, 0) for lag in range(_SMOOTH)) / _SMOOTH
    lagged = np.asarray(pushes)[ticks + _AHEAD - 1 - np.arange(_AHEAD + MOST_DELAY)[:, None]]
    weights = np.zeros((len(_KEEPS), MOST_DELAY + 1, _AHEAD + MOST_DELAY))
    for delay in range(MOST_DELAY + 1):
        weights[:, delay, delay : delay + _AHEAD] = _POWERS / _POWERS.sum(1, keepdims=True)
    # One small regression for each inertia and delay, all solved at once.
    terms = np.dstack([lagged, np.ones(lagged.shape[:2])])
    inputs = (weights @ terms.reshape(len(terms), -1)).reshape(*weights.shape[:2], *terms.shape[1:])
    wanted = velocity[ticks + _AHEAD] - _KEEPS[:, None] ** _AHEAD * velocity[ticks]
    scale = np.append(np.full(lagged.shape[2], max(1.0, np.abs(lagged).max()) ** 2), 1.0)
    pull = scale * (_PRIOR if old else 0.3)
    prior = np.zeros((len(_KEEPS), 1, len(scale)))
    if old:
        prior[:, 0] = np.append(old.gains, old.drift) * (old.reach / _reach(_KEEPS) * _POWERS.sum(1))[:, None]
    # A long delay with no inertia looks much like a short one with some. In doubt, it stays as it was.
    oddness = 1 + 0.05 * np.abs(np.arange(MOST_DELAY + 1) - (old.delay if old else 1))
    oddness = oddness + np.abs(_KEEPS - old.keep)[:, None] if old else oddness
    counts = np.ones(len(ticks))
    for _ in range(2):  # the second time without knocks and walls, which no control explains
        weighed = inputs.swapaxes(2, 3) * counts
        target = weighed @ wanted[:, None, :, None] + (pull * prior)[..., None]
        solved = np.linalg.solve(weighed @ inputs + np.diag(pull), target)
        errors = (wanted[:, None] - (inputs @ solved)[..., 0]) ** 2
        keep, delay = divmod(int((errors @ counts * oddness).argmin()), MOST_DELAY + 1)
        counts = 1.0 * (errors[keep, delay] <= np.quantile(errors[keep, delay], 0.92))
    unaided = wanted[:, counts > 0].var(1).min() + (0.08 * grain) ** 2
    found = solved[keep, delay, :, 0] / _POWERS[keep].sum()
    gains, drift, strongest = found[:-1], found[-1], np.abs(found[:-1]).max()
    gains = np.where(np.abs(gains) < _NEGLIGIBLE * strongest, 0, gains)
    drift *= abs(drift) > 0.15 * strongest * np.sqrt(scale[0])
    if old:  # play is a poor experiment, so it may tune what the trial has found, but not overturn it
        was = np.append(old.gains, old.drift) * old.reach / _reach(_KEEPS[keep])
        *tuned, drift = np.clip(
            found, np.minimum(was / _TUNING, was * _TUNING), np.maximum(was / _TUNING, was * _TUNING)
        )
        gains = np.array(tuned)
    chance = (
        1 + (_FEWEST_SAMPLES / len(ticks)) ** 2 * 2 + 0.25 * max(0, delay - 3)
    )  # few samples fit anything
    fit = 1 - chance * (errors[keep, delay][counts > 0].mean() + (0.08 * grain) ** 2) / unaided
    return Axis(float(_KEEPS[keep]), delay, gains, float(drift), float(fit))


def _spoilt(samples: Samples, index: int, grain: float, in_play: bool) -> NDArray[np.bool_]:
    """The ticks on which the thing was unseen, was put elsewhere, or rested at the end of its way."""
    places = samples.places[:, index]
    steps = np.abs(np.diff(places, prepend=places[0]))
    at_an_end = np.minimum(places - places.min(), places.max() - places) <= grain
    rests = at_an_end & (steps < 0.3 * grain) & (np.roll(steps, 1) < 0.3 * grain)
    if in_play:  # a wall, or a pause after a lost life
        window = np.ones(_FROZEN_TICKS)
        rests |= np.convolve(np.convolve(steps > 0.6 * grain, window, "same") == 0, window, "same") > 0
    return np.asarray(~samples.is_seen | rests | (steps > 35 * grain))


def _leap(samples: Samples, grain: float, known: Leap | None) -> Leap | None:
    """A key that throws the thing one way, ever more slowly although the key stays down, until it falls."""
    found: list[list[Leap]] = []
    is_keys = samples.controls.shape[1] > 2
    for control in [known.control] if known else range(samples.controls.shape[1] * is_keys):
        held = samples.controls[:, control] > 0.5
        starts = (np.flatnonzero(held[1:] & ~held[:-1]) + 1).tolist()
        starts = [s for s in starts if 3 <= s < len(held) - 18 and held[s : s + _SHORTEST_HOLD].all()]
        for axis, places in enumerate(samples.places.T):
            arcs = [
                _arc(control, axis, places[s : s + _LEAP_TICKS] - places[s], held[s:], grain)
                for s in starts
                if np.ptp(places[s - 3 : s + 1]) <= 1.5 * grain
            ]
            if len(leaps := [arc for arc in arcs if arc]) > len(arcs) / 2:
                found.append(sorted(leaps, key=lambda leap: abs(leap.height)))
    leaps = max(found, key=len, default=[])
    return leaps[len(leaps) * 2 // 3] if leaps else known


def _arc(control: int, axis: int, offsets: Floats, held: NDArray[np.bool_], grain: float) -> Leap | None:
    off = int(np.argmax(np.abs(offsets) > 2 * grain))
    heights = offsets * np.sign(offsets[off])
    falls = np.maximum.accumulate(heights) - heights > 2 * grain
    top = int(heights[: int(np.argmax(falls))].argmax()) if falls[1:].any() else 0
    if not 0 < off <= MOST_DELAY + 1 or top < off + 4 or heights[top] < 10 * grain:
        return None
    steps, middle = np.diff(heights[off - 1 : top + 1]), (top - off + 2) // 2
    slows = steps[:middle].mean() > 1.6 * steps[middle:].mean() > 0.3 * steps[:middle].mean() / 2
    is_thrown = slows and held[: top * 2 // 3].all() and heights[top : 2 * top].min() < 0.7 * heights[top]
    return Leap(control, axis, float(offsets[top]), top - off + 1.5, max(0, off - 2)) if is_thrown else None
