"""Where things will be. Each kind's walls are learned from where its things have turned round."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from agentd.perception.capture import RATE
from agentd.perception.things.thing import Pair, Thing, ThingKind
from agentd.perception.things.tracker import ThingTracker
from agentd.steering.response import Floats

_RIM = 0.15
_VEER = 0.35
"""In radians."""


class Paths(NamedTuple):
    places: Floats
    """Things x ticks x 2."""
    halves: Floats
    """Things x 2: half of each one's size."""
    doubt: Floats
    """Things x 2: by how much the forecast may be wrong, for each tick ahead."""


@dataclass
class _Habits:
    farthest: list[list[float]] = field(default_factory=lambda: [[-math.inf] * 2, [-math.inf] * 2])
    turns: list[list[list[float]]] = field(default_factory=lambda: [[[], []], [[], []]])
    """By axis and side. Those of the lower side are negated, so that more is always farther out."""
    entrances: deque[Pair] = field(default_factory=lambda: deque(maxlen=24))
    """Where its things have come in."""
    veering: float = 0.0
    """From 0 for straight lines to 1 for wandering."""


class Forecast:
    def __init__(self, world: ThingTracker) -> None:
        self._world = world
        self._turned = 0, 0.0
        """Which thing turned last, and when."""
        self.carry: Pair = 0.0, 0.0
        """The velocity at which the game takes the player along. Paths are as the player sees them."""
        self._habits: WeakKeyDictionary[ThingKind, _Habits] = WeakKeyDictionary()
        self._headings: WeakKeyDictionary[Thing, tuple[float, float, float]] = WeakKeyDictionary()

    def watch(self, things: Sequence[Thing]) -> None:
        for thing in things:
            if (
                thing.kind
                and thing.has_moved
                and thing.seen_at == self._world.time
                and len(thing.track) > 5
                and thing.unrest < 0.7
            ):
                self._watch(thing, self._habits.setdefault(thing.kind, _Habits()))

    def velocity(self, thing: Thing) -> Pair:
        return thing.vx - self.carry[0], thing.vy - self.carry[1]

    def paths(self, things: Sequence[Thing], ticks: Floats) -> Paths:
        rows = [(*t.at(self._world.time), *self.velocity(t), *t.look.size, self._veering(t)) for t in things]
        table = np.array(rows).reshape(-1, 7)
        table[:, 2:4] /= RATE
        speeds = np.abs(table[:, 2:4])
        doubt = 0.06 * speeds + 0.45 * table[:, 6:] * speeds.max(1, keepdims=True)
        return Paths(table[:, None, :2] + table[:, None, 2:4] * ticks[:, None], table[:, 4:6] / 2, doubt)

    def entrances(self, things: Sequence[Thing]) -> Floats:
        """Where more of the same kinds may turn up without warning."""
        habits = [self._habits[kind] for kind in {t.kind for t in things if t.kind} if kind in self._habits]
        return np.array([place for each in habits for place in each.entrances]).reshape(-1, 2)

    def bounced(self, thing: Thing, axis: int, place: float, at_least: Floats) -> float:
        """Folds a place on a straight path back between the walls, which lie outside `at_least`."""
        world, habits = self._world, self._habits.get(thing.kind, _Habits()) if thing.kind else _Habits()
        edges = -world.camera[axis], world.camera[axis] + world.size[axis]
        slack, walls = thing.look.side + 3 * world.grain, []
        for side, sign in enumerate((-1, 1)):
            farthest = max(habits.farthest[axis][side], sign * at_least[side])
            turns = [turn for turn in habits.turns[axis][side] if turn > farthest - slack]
            # One turn in the middle of the picture may have been at a brick.
            is_wall = len(turns) > (edges[side] - farthest > _RIM * world.size[axis])
            beyond = max(farthest, edges[side] - 1.5 * thing.look.side)
            walls.append(sign * (max(habits.farthest[axis][side], *turns) if is_wall else beyond))
        width = max(walls[1] - walls[0], 1.0)
        return walls[1] - abs((place - walls[0]) % (2 * width) - width)

    def _veering(self, thing: Thing) -> float:
        return self._habits[thing.kind].veering if thing.kind and thing.kind in self._habits else 0.0

    def _watch(self, thing: Thing, habits: _Habits) -> None:
        (_, *old), (_, *middle), (_, *new) = thing.track[-5], thing.track[-3], thing.track[-1]
        for axis in (0, 1):
            before, after = middle[axis] - old[axis], new[axis] - middle[axis]
            for side, sign in enumerate((-1, 1)):
                habits.farthest[axis][side] = max(habits.farthest[axis][side], sign * middle[axis])
                if sign * before > self._world.grain < -sign * after:
                    turns, turn = habits.turns[axis][side], (thing.number, thing.seen_at)
                    if self._turned[0] != turn[0] or turn[1] - self._turned[1] > 0.2:
                        turns[:], self._turned = sorted([*turns, sign * middle[axis]])[-2:], turn
        if thing not in self._headings and not any(self._world.camera):
            shares = np.divide(entrance := thing.track[0][1:], self._world.size)
            habits.entrances += [entrance] * bool(np.abs(shares - 0.5).max() > 0.5 - _RIM)
        time, vx, vy = self._headings.setdefault(thing, (thing.seen_at, thing.vx, thing.vy))
        if thing.seen_at - time > 0.5:
            self._headings[thing] = thing.seen_at, thing.vx, thing.vy
            if min(thing.speed, math.hypot(vx, vy)) > 10 * self._world.grain:
                sideways = abs(vx * thing.vy - vy * thing.vx) / thing.speed / math.hypot(vx, vy)
                habits.veering += 0.1 * (float(np.clip(2 * sideways / _VEER - 1, 0, 1)) - habits.veering)
