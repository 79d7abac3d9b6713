"""Keeps the few things that matter most in sight by their sprites. All others have only their blobs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agentd.perception.capture import RATE
from agentd.perception.geometry import Box, Image
from agentd.perception.motion import Levels
from agentd.perception.things.sprite import WHOLE, Indices, Sprite
from agentd.perception.things.thing import Appearance, Pair, Thing, ThingKind

_MOST_SPRITES, _MOST_COPIES = 4, 8
_MOST_PIXELS = 24_000
_RETRY_S = 0.05
_MOST_FAILURES = 7
_HIDDEN_S = 0.5
"""For so long, a part of its sprite is enough to follow a thing."""
_UNUSED_S = 10.0
_MISSED_S = 1.0
_SEARCH_EVERY_S = 0.15, 0.05
"""While every sprite is in sight, and while one is missed."""
_FASTEST = 1.5
"""Of the picture's longer side in a second."""


@dataclass(eq=False)
class _Known:
    sprite: Sprite
    look: Appearance
    kind: ThingKind
    place: Pair
    """Of the latest example."""
    seen_at: float


class Spot(NamedTuple):
    thing: Thing | None
    """None for one that has only now turned up."""
    place: Pair
    look: Appearance
    kind: ThingKind


class Spotter:
    def __init__(self, grain: int) -> None:
        self._grain = grain
        self._known: list[_Known] = []
        self._searched_at = -math.inf
        self._wearers: dict[Thing, tuple[_Known, float]] = {}
        """Each one's sprite, and when all of that last showed."""
        self._studies: dict[Thing, _Known] = {}
        self._failures: dict[Thing, tuple[int, float]] = {}

    def study(self, things: Sequence[Thing], pixels: Image, mask: Levels, time: float, camera: Pair) -> None:
        """Learns the sprites of these things, where they have one."""
        self._studies = {thing: study for thing, study in self._studies.items() if thing in things}
        self._failures = {thing: count for thing, count in self._failures.items() if thing in things}
        for thing in things:
            failures, failed_at = self._failures.get(thing, (0, -math.inf))
            is_typical = thing.kind and thing.look.apart(thing.kind.look, self._grain) < 1
            is_due = time - failed_at > _RETRY_S * 2 ** min(failures, _MOST_FAILURES)
            is_plain_to_see = thing.alone_at == time and is_typical and thing not in self._wearers
            if is_due and is_plain_to_see and not self._study(thing, pixels, mask, time, camera):
                self._studies.pop(thing, None)
                self._failures[thing] = failures + 1, time

    def spot(
        self, things: Sequence[Thing], pixels: Image, changed: Levels, time: float, camera: Pair
    ) -> list[Spot]:
        self._wearers = {t: worn for t, worn in self._wearers.items() if time - worn[1] < _HIDDEN_S}
        self._known = [known for known in self._known if time - known.seen_at < _UNUSED_S][-_MOST_SPRITES:]
        if not self._known:
            return []
        among, spots = self._pixels_to_try(pixels, changed, time, camera), list[Spot]()
        for known in reversed(self._known if len(among) else ()):
            for x, y, share in known.sprite.find(pixels, among, known.look.side / 2)[:_MOST_COPIES]:
                place = x + camera[0], y + camera[1]
                if any(_is_same(spot, place, known.look) for spot in spots):
                    continue
                free = [thing for thing in things if all(thing is not spot.thing for spot in spots)]
                thing = self._wearer(known, place, free, time, max(pixels.shape))
                if share >= WHOLE:
                    known.seen_at, thing = time, thing or self._lookalike(known, place, free, time)
                    self._wearers |= {thing: (known, time)} if thing else {}
                if thing or share >= WHOLE:
                    spots.append(Spot(thing, place, known.look, known.kind))
        return spots

    def _study(self, thing: Thing, pixels: Image, mask: Levels, time: float, camera: Pair) -> bool:
        """False if it has no sprite, as far as these examples go."""
        assert thing.kind
        box, grain, place = thing.box(camera), self._grain, (thing.x, thing.y)
        if box.intersect(Box(0, 0, mask.shape[1] * grain, mask.shape[0] * grain)) != box:
            return True
        if (study := self._studies.get(thing)) is None:
            own = mask[np.ix_(np.arange(box.y0, box.y1) // grain, np.arange(box.x0, box.x1) // grain)] > 0
            if np.count_nonzero(own) < 2:
                return False
            self._studies[thing] = _Known(Sprite(pixels, box, own), thing.look, thing.kind, place, time)
        elif math.dist(place, study.place) > 0.4 * min(thing.look.size):  # against other scenery
            study.look, study.place, study.seen_at = thing.look, place, time
            if not study.sprite.learn(pixels, box.centre, grain + 3):
                return False
            if study.sprite.is_learned:
                self._known.append(self._studies.pop(thing))
                self._wearers[thing] = study, time
        return True

    def _pixels_to_try(self, pixels: Image, changed: Levels, time: float, camera: Pair) -> Indices:
        """Those around the things that are followed, and now and then all that have changed."""
        grain, where = self._grain, np.zeros_like(changed)
        is_missing = any(1.5 / RATE < time - known.seen_at < _MISSED_S for known in self._known)
        if time - self._searched_at > _SEARCH_EVERY_S[is_missing]:
            self._searched_at = time
            where |= changed * (np.count_nonzero(changed) * grain**2 < _MOST_PIXELS)
        for thing in self._wearers:
            ahead = np.subtract(thing.at(time), (thing.x, thing.y)).round().astype(int).tolist()
            box = thing.box(camera).shift(*ahead).grow(3 * grain + round(max(thing.agility or (0,))))
            Box(*(side // grain for side in box)).intersect(Box.of(where)).crop(where)[:] = 1
        rows, columns = np.divmod(np.flatnonzero(where > 0), where.shape[1])
        within = np.add.outer(np.arange(grain) * pixels.shape[1], np.arange(grain)).ravel()
        return np.asarray(np.add.outer((rows * pixels.shape[1] + columns) * grain, within).ravel())

    def _wearer(
        self, known: _Known, place: Pair, things: list[Thing], time: float, side: int
    ) -> Thing | None:
        wearers = [
            thing
            for thing in things
            if self._wearers.get(thing, (None,))[0] is known
            and math.dist(place, (thing.x, thing.y))
            < _FASTEST * side * (time - self._wearers[thing][1] + 0.03)
        ]
        return min(wearers, key=lambda thing: math.dist(place, thing.at(time)), default=None)

    def _lookalike(self, known: _Known, place: Pair, things: list[Thing], time: float) -> Thing | None:
        """The thing that its blob has been taken for so far."""
        near = [t for t in things if math.dist(place, t.at(time)) < known.look.side]
        alike = [t for t in near if t.look.shape_apart(known.look, self._grain) < 1.5]
        return min(alike, key=lambda thing: math.dist(place, thing.at(time)), default=None)


def _is_same(spot: Spot, place: Pair, look: Appearance) -> bool:
    """Whether another sprite of the same thing has found it already."""
    return math.dist(spot.place, place) < look.side / 2 and spot.look.shape_apart(look, 1) < 2
