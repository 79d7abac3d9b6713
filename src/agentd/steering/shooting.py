"""Where to stand so that a shot hits, and the player's own shots, which are no danger."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from agentd.perception.capture import RATE
from agentd.perception.things.thing import Thing
from agentd.perception.things.tracker import ThingTracker
from agentd.steering.costs import Outlook
from agentd.steering.plans import TICKS
from agentd.steering.response import Floats

_MARCH_S = 1.6
"""A formation moves in jerks, so its pace is taken over this long."""
_MUZZLE = 2.0
"""In sizes of the player."""


class Gun:
    def __init__(self, world: ThingTracker) -> None:
        self._world = world
        self._own: WeakKeyDictionary[Thing, bool] = WeakKeyDictionary()
        self.is_used = False
        self._shot: tuple[float, float] | None = None
        """The velocity of the player's shots."""

    def is_own(self, thing: Thing, player: Thing) -> bool:
        """Whether it is a shot of the player's, or something that the player carries, such as a shadow."""
        if self._own.get(thing) is False:
            return False
        gap, size = (player.x - thing.x, player.y - thing.y), player.look.side
        if thing not in self._own:
            (_, x, y), (_, own_x, own_y) = thing.track[0], player.ago(player.seen_at - thing.born_at)
            self._own[thing] = math.dist((x, y), (own_x, own_y)) < _MUZZLE * size
        distance = max(1.0, math.hypot(*gap))
        is_closing = (gap[0] * thing.vx + gap[1] * thing.vy) / distance > 0.7 * thing.speed > 0
        if distance > size and (is_closing or not self.is_used):
            self._own[thing] = False
        if self._own[thing] and len(thing.track) > 6 and thing.speed > 0.2 * max(self._world.size):
            self._shot = thing.vx, thing.vy
        return self._own[thing]

    def aim(self, outlook: Outlook, things: Sequence[Thing]) -> tuple[Floats, bool]:
        """The cost of each plan, and whether a shot that leaves now would hit."""
        self.is_used = True
        place, line = outlook.place, outlook.line
        offsets = np.array([(thing.x, thing.y) for thing in things]) - place
        flight = np.abs(self._shot or np.median(offsets, 0))
        along = 1 - int(flight.argmax()) if line is None else line
        speed = abs(self._shot[1 - along]) if self._shot else 0.0
        paces = np.array([_pace(thing, along) for thing in things])
        distances = np.abs(offsets[:, 1 - along])
        spots = offsets[:, along] + paces * (0.1 + distances / max(speed, 0.3 * self._world.size[1 - along]))
        misses = np.abs(spots) / np.array([thing.look.size[along] for thing in things])
        best = int((np.abs(spots) + 0.35 * distances).argmin())
        goal = place[along] + spots[best] + paces[best] * TICKS / RATE
        costs = np.abs(outlook.paths[..., along] - goal).mean(1) / outlook.speeds[along]
        return costs, bool(misses.min() < 0.6)


def _pace(thing: Thing, axis: int) -> float:
    then, *place = thing.ago(_MARCH_S)
    pace, velocity = (
        ((thing.x, thing.y)[axis] - place[axis]) / max(thing.seen_at - then, 0.1),
        (thing.vx, thing.vy)[axis],
    )
    return pace if pace * velocity >= 0 else -pace
