"""What each order makes of the player's possible paths. A cost is in ticks lost, and the least wins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agentd.perception.capture import RATE
from agentd.perception.things.thing import Thing
from agentd.steering.forecast import Forecast
from agentd.steering.plans import TICKS
from agentd.steering.response import Floats

_HIT, _AT_AN_ENTRANCE = 90.0, 25.0
_ENTRANCE_SIZES = 3
_NEAREST_HAZARDS = 10
_NEAREST_PRIZES = 4
_UNSEEN_S = 0.15
_LONGEST_WAIT = 6 * RATE
_SPANS = np.diff(TICKS, prepend=0)
_SOON = _SPANS * 0.93**TICKS / (_SPANS * 0.93**TICKS).sum()
_URGENCY = (0.955**TICKS).astype(np.float32)


@dataclass(frozen=True)
class Outlook:
    paths: Floats
    """Plans x ticks x 2."""
    player: Thing
    speeds: Floats
    line: int | None
    """The one axis that a paddle moves on."""
    range: Floats
    forecast: Forecast

    @property
    def place(self) -> Floats:
        return np.array([self.player.x, self.player.y])

    def head(self, axis: int, sign: float) -> Floats:
        progress = sign * (self.paths[..., axis] - self.place[axis]) / self.speeds[axis]
        return np.asarray(-progress @ _SPANS / TICKS[-1])

    def stay_at(self, goal: Floats) -> Floats:
        """The goal is one place, or one for each judged tick."""
        return np.asarray(self._ticks_apart(self.paths - goal) @ _SOON)

    def follow(self, thing: Thing) -> Floats:
        # A thing that darts about does not keep its velocity for long.
        return self.stay_at(self.forecast.paths([thing], 9 * (1 - np.exp(-TICKS / 9))).places[0])

    def chase(self, things: Sequence[Thing]) -> tuple[Floats, Thing]:
        """For a player that can go anywhere. Also the thing that the best plan reaches first."""
        places = self.forecast.paths(things, TICKS).places
        nearest = np.argsort(self._ticks_apart(places - self.place).min(1))[:_NEAREST_PRIZES]
        apart = self._ticks_apart(self.paths[:, None] - places[nearest])
        # What is left to go counts for more than the time that has passed, or waiting would cost nothing.
        costs = (1.6 * apart + 0.6 * TICKS).min(2) * 0.5 + 0.25 * apart @ _SOON
        return costs.min(1), things[nearest[costs.min(0).argmin()]]

    def intercept(self, things: Sequence[Thing], now: float) -> Floats:
        """For a paddle: to be where the next thing that it can reach will cross its line."""
        assert self.line is not None
        sure = [thing for thing in things if thing.is_on_course and now - thing.seen_at < _UNSEEN_S]
        arrivals = {thing: arrival for thing in sure if (arrival := self._arrival(thing, self.line))}
        # One that is out of reach is given up only for the sake of another.
        if hopeful := [thing for thing in sure if thing not in arrivals or not arrivals[thing][0]]:
            things, arrivals = hopeful, {thing: arrivals[thing] for thing in hopeful if thing in arrivals}
        goal = self.place
        if arrivals and (first := min(arrivals.values()))[1] < _LONGEST_WAIT:
            goal[self.line] = first[2]
        else:
            nearest = min(things, key=lambda thing: abs(self._gap(thing)) + 1e4 * (now - thing.seen_at))
            goal[self.line] = self._waiting_place(nearest, self.line)
        return self.stay_at(goal)

    def _gap(self, thing: Thing) -> float:
        return self.player.y - thing.y if self.line == 0 else self.player.x - thing.x

    def _arrival(self, thing: Thing, line: int) -> tuple[bool, float, float] | None:
        """Whether it is out of reach, in how many ticks it crosses the line, and where."""
        (sideways, closing), gap = _split(self.forecast.velocity(thing), line), self._gap(thing)
        touch = (self.player.look.size[1 - line] + thing.look.size[1 - line]) / 2
        if gap * closing <= 0 and not (abs(gap) < touch and abs(closing) < self.player.look.side):
            return None
        seconds = max(0.0, abs(gap) - touch) / max(abs(closing), 1e-6)
        straight = (thing.x, thing.y)[line] + sideways * seconds
        spot = self.forecast.bounced(thing, line, straight, self.range[:, line])
        way = max(0.0, abs(spot - self.place[line]) - 0.7 * self.player.look.size[line]) / self.speeds[line]
        return way > seconds * RATE + 1, seconds * RATE, spot

    def _waiting_place(self, thing: Thing, line: int) -> float:
        """Towards the middle, but so near the thing that a sudden return can still be reached."""
        along, pace = (thing.x, thing.y)[line], max(thing.speed, 3 * self.player.look.side) / RATE
        slack = 0.2 * self.speeds[line] * abs(self._gap(thing)) / pace
        return along + float(np.clip((self.range[:, line].mean() - along) / 2, -slack, slack))

    def avoid(self, things: Sequence[Thing], walls: Floats) -> Floats:
        places, halves, doubt = self.forecast.paths(things, TICKS)
        halves = halves + np.array(self.player.look.size) / 2
        paths = self.paths.clip(walls[0], walls[1]).astype(np.float32)
        reach = (np.abs(places - self.place) - halves[:, None]).clip(0) / (self.speeds * TICKS[:, None] + 20)
        nearest = np.argsort(reach.max(2).min(1) + 1e-4 * np.abs(places[:, 0] - self.place).sum(1))
        nearest = nearest[:_NEAREST_HAZARDS]
        danger = np.float32(1)
        for axis in (0, 1):
            margin = (
                0.04 * self.player.look.size[axis]
                + 0.5 * self.speeds[axis]
                + doubt[nearest, axis, None] * TICKS
            )
            centre, half = (
                places[nearest, :, axis].astype(np.float32),
                halves[nearest, axis, None].astype(np.float32),
            )
            gap = (np.abs(paths[:, None, :, axis] - centre) - half) / margin.astype(np.float32)
            # Even within a hit, less deep is better, so that a cornered player still tries to get out.
            danger = danger * (1 - np.maximum(gap, 0.08 * gap)).clip(0, 1.3)
        worst = np.asarray(danger).max(1) ** 2 * _URGENCY
        return np.asarray(_HIT * (worst.max(1) + 0.5 * worst.mean(1)) + self._exposure(paths, things), float)

    def _exposure(self, paths: NDArray[np.float32], things: Sequence[Thing]) -> Floats | float:
        entrances = self.forecast.entrances(things)
        entrances = entrances[np.argsort(np.abs(entrances - self.place).sum(1))[:_NEAREST_HAZARDS]]
        if not len(entrances):
            return 0.0
        across, down = (np.abs(paths[:, 3:12:2, axis, None] - entrances[:, axis]) for axis in (0, 1))
        nearness = 1 - np.maximum(across, down).min(2) / (_ENTRANCE_SIZES * self.player.look.side)
        return np.asarray(_AT_AN_ENTRANCE * nearness.clip(0).mean(1))

    def _ticks_apart(self, offsets: Floats) -> Floats:
        if self.line is not None:
            return np.asarray(np.abs(offsets[..., self.line]) / self.speeds[self.line])
        across, down = offsets[..., 0] / self.speeds[0], offsets[..., 1] / self.speeds[1]
        return np.asarray(np.sqrt(across * across + down * down))


def _split(pair: tuple[float, float], line: int) -> tuple[float, float]:
    return pair[line], pair[1 - line]
