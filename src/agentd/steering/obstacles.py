"""Notices that the player is pushing against something, and tries ways round it."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from agentd.perception.things.tracker import ThingTracker
from agentd.steering.player import Player
from agentd.steering.response import Floats

_PUSH_TICKS = 11
_WALL_S = 4.0
_FIRST_DETOUR_S, _LONGEST_DETOUR_S = 0.5, 4.0


class Wall(NamedTuple):
    axis: int
    sign: float
    place: Floats
    time: float


class Obstacles:
    def __init__(self, world: ThingTracker, player: Player) -> None:
        self._world, self._player = world, player
        self._pushes: deque[tuple[Floats, Floats]] = deque(maxlen=_PUSH_TICKS)
        self._walls: dict[tuple[int, float], Wall] = {}
        self.stuck: Wall | None = None
        """Where the player was first stopped. None once it has got past."""
        self._detours, self._side, self._detour_until = 0, 1.0, 0.0
        self.bumped_at = -math.inf

    def note(self, setting: Floats, speeds: Floats) -> None:
        thing, response, now = self._player.thing, self._player.response, self._world.time
        assert thing and response
        place, size = np.array([thing.x, thing.y]), thing.look.side
        push = [np.sign(setting @ axis.gains) if axis else 0.0 for axis in response.axes]
        self._pushes.append((np.array(push), place))
        if (stuck := self.stuck) and (
            stuck.sign * (place - stuck.place)[stuck.axis] > size
            or abs((place - stuck.place)[stuck.axis]) > 6 * size
        ):
            self.give_up()
        settings, places = np.array(self._pushes).swapaxes(0, 1)
        pushes = settings.sum(0)
        for axis in np.flatnonzero(np.abs(pushes) >= _PUSH_TICKS - 1).tolist():
            moved = np.ptp(places[:, axis])
            if moved < min(2.5 * self._world.grain, 0.2 * speeds[axis] * _PUSH_TICKS):
                wall = Wall(axis, float(np.sign(pushes[axis])), place, now)
                self._walls[axis, wall.sign] = wall
                self._bump(wall)

    def give_up(self) -> None:
        self.stuck, self._detours, self._detour_until = None, 0, 0.0

    def detour(self) -> tuple[int, float] | None:
        """The axis and the sign to head for a while, along the wall."""
        return (
            (1 - self.stuck.axis, self._side)
            if self.stuck and self._world.time < self._detour_until
            else None
        )

    def room(self) -> Floats:
        """The least and the greatest place that the player can get to from here."""
        world, thing, response = self._world, self._player.thing, self._player.response
        assert thing and response
        place, half = np.array([thing.x, thing.y]), np.array(thing.look.size) / 2
        room = np.array([world.camera + half, np.add(world.camera, world.size) - half])
        for axis, sign, at, time in self._walls.values():
            is_the_end = abs(self._player.range[int(sign > 0), axis] - at[axis]) < 2 * world.grain
            is_here = abs(place - at)[1 - axis] < 2 * thing.look.side and world.time - time < _WALL_S
            if ((is_the_end and not any(world.camera)) or is_here) and sign * (place - at)[
                axis
            ] < 2 * world.grain:
                room[int(sign > 0), axis] = at[axis]
        return np.array([np.minimum(room[0], place), np.maximum(room[1], place)])

    def _bump(self, wall: Wall) -> None:
        if self.stuck and wall.axis != self.stuck.axis:
            if self.detour() and wall.sign == self._side:  # a corner
                self._side = -self._side
                self._pushes.clear()
            return
        if self.detour():
            return
        self.bumped_at = wall.time
        self.stuck = self.stuck if self.stuck and self.stuck.sign == wall.sign else wall
        # To either side in turn, and farther each time.
        self._detours, self._side = self._detours + 1, -self._side
        self._detour_until = wall.time + min(
            _FIRST_DETOUR_S * math.pow(1.8, self._detours - 1), _LONGEST_DETOUR_S
        )
        self._pushes.clear()
