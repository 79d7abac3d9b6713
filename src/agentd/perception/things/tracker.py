"""Follows the things from frame to frame, and sorts them into kinds."""

import itertools
import math

import cv2
import numpy as np

from agentd.perception.controls.symbols import colours_of
from agentd.perception.geometry import Box, Image
from agentd.perception.motion import Levels, Mask
from agentd.perception.observation import Frame
from agentd.perception.things.matching import Host, Sightings, could_hide, find_within, inside, pair_up
from agentd.perception.things.scenery import Blobs, Scenery
from agentd.perception.things.scrolling import Scrolling
from agentd.perception.things.spotting import Spotter
from agentd.perception.things.thing import Appearance, Pair, Thing, ThingKind

MAX_THINGS = 400
_MOST_NEW = 40
"""In one frame, the largest first. More at once are mostly shreds of the scenery, which do not last."""
_PIXELS = 102_000
"""A larger picture is shrunk by a whole factor."""
_MISSING_S = 0.4
"""So long may a thing flicker, or be hidden."""
_UNPROVEN_S = 0.15
_SETTLE_S = 0.8
"""What has appeared and then not moved for this long becomes scenery."""
_ONE_THING_S = 0.5
"""Two things that look alike and overlap for longer are one."""
_SHOWS = 0.25
_SIGHTINGS_FOR_A_KIND = 3
_SORT_EVERY = 6
_HIDDEN = 0.7
_RESTED_S = 4.0
_MOST_IN_A_BLOB = 4
_FAMILIAR, _COMMON = 0.12, 30
_STEADY = 0.7
_RETAKES = (2, 6)
"""The first picture of a kind may show only a part of it."""
_PALE = 105
_PASSING_S = 1.0
_MOST_KINDS = 80


class ThingTracker:
    def __init__(self) -> None:
        self._numbers, self._kind_numbers = itertools.count(1), itertools.count(1)
        self._shape: tuple[int, ...] = ()
        self.things: list[Thing] = []
        self.kinds: list[ThingKind] = []
        self.watched: list[Thing] = []
        """The few that must not be lost, for which it is worth learning a sprite."""
        self.camera: Pair = 0.0, 0.0
        """Where the frame's corner lies in the world."""
        self.size: Pair = 1.0, 1.0
        self.grain = 1
        """How many pixels of the frame make one of ours. Places are no finer than this."""
        self.time = 0.0
        self.upheaval_at = -math.inf
        """When more changed than things do, as when a menu opens."""
        self.view = Thing(0, 0, 0, Appearance(1, 1, (0, 0, 0)), 0, 0)
        """The middle of the frame, which is the player in a game that shows none."""

    def camera_at(self, time: float) -> Pair:
        _, x, y = self.view.ago(self.time - time)
        return x - self.size[0] / 2, y - self.size[1] / 2

    def see(self, frame: Frame) -> None:
        is_new = frame.pixels.shape != self._shape
        if is_new:
            self._shape, self.size = frame.pixels.shape, (frame.pixels.shape[1], frame.pixels.shape[0])
            self.grain = math.ceil(math.sqrt(self.size[0] * self.size[1] / _PIXELS))
        picture, self.time = _shrunk(frame.pixels, self.grain), frame.time
        if is_new:
            self._scenery, self._scrolling, self.things = Scenery(picture), Scrolling(), []
            self._spotter = Spotter(self.grain)
        shift = self._scrolling.shift(np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8))
        self.camera = self.camera[0] - shift[0] * self.grain, self.camera[1] - shift[1] * self.grain
        moving, standing, mask, changed, is_upheaval = self._scenery.part(picture, shift)
        self.upheaval_at = self.time if is_upheaval else self.upheaval_at
        (x, y), (width, height) = self.camera, self.size
        self.view.see(
            self.time,
            x + width / 2,
            y + height / 2,
            Appearance(width / 40, width / 40, (0, 0, 0)),
            self.grain,
        )
        self._spot(frame.pixels, changed)
        self._follow(picture, mask, moving, standing)
        self._spotter.study(self.watched, frame.pixels, mask, self.time, self.camera)
        self.things = [thing for thing in self.things if self._lasts(thing)]
        self.kinds = [
            kind for kind in self.kinds if kind.is_established or self.time - kind.seen_at < _PASSING_S
        ]
        for thing in self.things:
            if thing.seen_at == self.time:
                self._keep_up(thing, frame, mask)

    def _spot(self, pixels: Image, changed: Levels) -> None:
        for thing, place, look, kind in self._spotter.spot(
            self.things, pixels, changed, self.time, self.camera
        ):
            if thing:
                thing.look = look
                thing.see(self.time, *place, look, self.grain)
            spotted = thing or self._add(*place, look, is_fresh=True)
            spotted.kind, spotted.spotted_at = kind, self.time
            self.kinds += [kind] * (kind not in self.kinds)

    def _add(self, x: float, y: float, look: Appearance, is_fresh: bool) -> Thing:
        thing = Thing(next(self._numbers), x, y, look, self.time, self.time, is_fresh=is_fresh)
        thing.track.append((self.time, x, y))
        self.things.append(thing)
        return thing

    def _follow(self, picture: Image, mask: Levels, moving: Blobs, standing: Blobs) -> None:
        """A thing that turns or blinks on the spot changes only in part, so it is taken as it stands out."""
        movers, wholes = self._on_frame(moving), self._on_frame(standing)
        holds = inside(movers, wholes, 0.9)
        is_double = (holds & (movers.sizes.prod(1)[:, None] > 0.6 * wholes.sizes.prod(1))).any(0)
        is_double |= inside(wholes, movers, 0.7).any(1)
        holds &= ~is_double
        shared, placed = self._part_overlaps(picture, mask, movers)
        is_free = np.concatenate([~shared, ~(is_double | holds[shared].any(0))])
        blobs = Sightings(*(np.concatenate(fields) for fields in zip(movers, wholes, strict=True)))
        things, count = [thing for thing in self.things if thing.spotted_at < self.time], len(shared)
        if spotted := [thing for thing in self.things if thing.spotted_at == self.time]:
            places, sizes, colours = Sightings.expected(spotted, self.time, self.camera)
            is_free &= ~inside(blobs, Sightings(places, sizes + 4 * self.grain, colours), 0.7).any(1)
        expected = Sightings.expected(things, self.time, self.camera)
        # A thing that seems to be within another may rather have bounced off it.
        handicaps = np.array([_HIDDEN * (thing in placed) for thing in things])
        pairs = pair_up(things, expected, blobs, is_free, handicaps, self.time, max(self.size), self.grain)
        owners = {blob: things[index] for index, blob in pairs}
        for hidden in placed.keys() - owners.values() - set(spotted):
            hidden.see(self.time, *placed[hidden], None, self.grain)
        is_passing = np.array([index in owners and owners[index].has_moved for index in range(count)], bool)
        is_fresh = np.concatenate([np.ones(count, bool), holds[~is_passing].any(0)]).tolist()
        is_part = np.concatenate([holds.any(1) & ~is_passing, holds[is_passing].any(0)]).tolist()
        rows = np.hstack([blobs.centres + self.camera, blobs.sizes, blobs.colours]).tolist()
        room = min(MAX_THINGS, len(self.things) + _MOST_NEW)
        for index in sorted(np.flatnonzero(is_free).tolist(), key=lambda i: -rows[i][2] * rows[i][3]):
            x, y, width, height, blue, green, red = rows[index]
            look, thing = Appearance(width, height, (blue, green, red)), owners.get(index)
            if thing and not is_part[index]:
                thing.is_fresh = is_fresh[index]
                is_still = not (thing.is_fresh or thing.has_moved)
                if is_still and thing.kind and (thing.sightings + thing.number) % _SORT_EVERY:
                    thing.stay(self.time, x, y)
                else:
                    thing.see(self.time, x, y, look, self.grain)
                thing.vx, thing.vy = (0.0, 0.0) if is_still else (thing.vx, thing.vy)
            elif not is_part[index] and len(self.things) < room:
                self._add(x, y, look, is_fresh[index])

    def _on_frame(self, blobs: Blobs) -> Sightings:
        boxes = blobs.boxes[:MAX_THINGS] * self.grain
        sizes = np.maximum(boxes[:, 2:] - boxes[:, :2], self.grain)
        return Sightings(boxes[:, :2] + sizes / 2, sizes, blobs.colours[:MAX_THINGS])

    def _part_overlaps(
        self, picture: Image, mask: Levels, blobs: Sightings
    ) -> tuple[Mask, dict[Thing, Pair]]:
        """Finds each thing by its colour, where several have run together. Also gives those blobs."""
        movers = [t for t in self.things if t.has_moved and t.kind and (t.agility or t.unrest < _STEADY)]
        movers.sort(key=lambda thing: -thing.look.width * thing.look.height * (2 if thing.agility else 1))
        expected = Sightings.expected(movers, self.time, self.camera)
        within = inside(expected, blobs, 0.4)
        # What is in no blob may have jumped into one nearby.
        gaps = np.abs(expected.centres[:, None] - blobs.centres).max(2, initial=0)
        is_near = gaps < 1.8 * expected.sizes.max(1, initial=0)[:, None]
        within |= is_near & ~within.any(1, keepdims=True) & within.any(0)
        within &= (expected.sizes[:, None] < 1.25 * blobs.sizes + 2 * self.grain).all(2)
        shared, placed, grain = np.zeros(len(blobs.sizes), bool), dict[Thing, Pair](), self.grain
        for blob in np.flatnonzero(within.sum(0) > 1).tolist():
            box, found = self._small(blobs.centres[blob], blobs.sizes[blob]), dict[Thing, Pair]()
            for index in np.flatnonzero(within[:, blob])[:_MOST_IN_A_BLOB].tolist():
                thing, guess = movers[index], self._small(expected.centres[index], expected.sizes[index])
                hosts = [
                    Host(self._small(at, host.look.size), host.look.colour, could_hide(host, thing))
                    for host, at in found.items()
                ]
                is_part = self.time - thing.alone_at > _ONE_THING_S and any(h.could_hide for h in hosts)
                if thing.spotted_at == self.time:
                    found[thing] = thing.x - self.camera[0], thing.y - self.camera[1]
                elif thing not in placed and not is_part:
                    (x, y), shows = find_within(picture, mask, box, expected.colours[index], guess, hosts)
                    across, down = np.multiply((x, y), grain) - expected.centres[index]
                    if shows > _SHOWS and thing.can_get(across, down, self.time, grain):
                        found[thing] = x * grain, y * grain
            # While the other is hidden, the blob may still be larger than the one that is left.
            if len(found) > 1 or any(self.time - thing.alone_at < _MISSING_S for thing in found):
                shared[blob] = True
                placed |= {thing: (x + self.camera[0], y + self.camera[1]) for thing, (x, y) in found.items()}
        return shared, placed

    def _lasts(self, thing: Thing) -> bool:
        is_proven = thing.sightings > 1 or not thing.is_fresh
        return self.time - thing.seen_at <= (_MISSING_S if is_proven else _UNPROVEN_S)

    def _keep_up(self, thing: Thing, frame: Frame, mask: Levels) -> None:
        on_screen = thing.x - self.camera[0], thing.y - self.camera[1]
        if math.dist(on_screen, thing.on_screen) > 3 * self.grain:
            thing.on_screen, thing.camera, thing.is_pinned = on_screen, self.camera, False
            thing.stirred_at = self.time
        elif math.dist(self.camera, thing.camera) > 8 * self.grain:
            thing.is_pinned = True
        rest_s = self.time - thing.stirred_at
        if (
            thing.is_fresh
            and not (thing.agility or thing.is_pinned)
            and rest_s > (_RESTED_S if thing.has_moved else _SETTLE_S)
        ):
            self._settle(thing, on_screen)
        is_due = (thing.sightings + thing.number) % (_SORT_EVERY if thing.has_moved else 3 * _SORT_EVERY) == 0
        is_due |= (
            math.dist(thing.look.colour, thing.kind.look.colour) > 45
            if thing.kind
            else thing.sightings < _SORT_EVERY
        )
        is_due &= thing.spotted_at < self.time == thing.alone_at
        if is_due and thing.sightings >= _SIGHTINGS_FOR_A_KIND:
            self._sort(thing, frame, mask)
        if thing.kind:
            thing.kind.seen_at = self.time
            if thing.has_moved and not thing.is_pinned:
                thing.kind.seen_moving += 1
                is_plain = thing.unrest < _STEADY and thing.alone_at == self.time
                if is_plain and thing.is_on_course and thing.sightings % 2:
                    thing.kind.ways |= (ways := thing.ways(self.grain))
                    thing.kind.travel += bool(ways) * math.dist(thing.track[-3][1:], thing.track[-1][1:])
            elif self.time - thing.born_at > _SETTLE_S:
                thing.kind.seen_still += 1

    def _settle(self, thing: Thing, on_screen: Pair) -> None:
        """Now and then, and never with a passing thing in it."""
        if (thing.sightings + thing.number) % _SORT_EVERY == 0:
            box = thing.box(self.camera).grow(3 * self.grain)
            movers = (
                other
                for other in self.things
                if other.agility or (other.has_moved and self.time - other.stirred_at < _RESTED_S)
            )
            if not any(other.box(self.camera).shared(box) for other in movers):
                self._scenery.absorb(self._small(on_screen, thing.look.size).grow(2))

    def _sort(self, thing: Thing, frame: Frame, mask: Levels) -> None:
        """It joins the kind that it looks most like, and in doubt a familiar one."""
        box, grain = thing.box(self.camera).grow(self.grain), self.grain
        is_cut_off = box.intersect(frame.window) != box and (
            thing.kind or self.time - thing.born_at < _SETTLE_S
        )
        fits_well = (
            thing.kind and thing.kind.examples > _COMMON and thing.look.apart(thing.kind.look, grain) < 0.4
        )
        kinds = [thing.kind] if thing.kind and fits_well else self.kinds
        apart = {kind: thing.look.apart(kind.look, grain) for kind in kinds}
        alike = [kind for kind in apart if apart[kind] < (1.1 if kind is thing.kind else 1)]
        kind = min(alike, key=lambda kind: apart[kind] - _FAMILIAR * math.log1p(kind.examples), default=None)
        if is_cut_off or thing.unrest > _STEADY:  # what shows of it may be only a part
            thing.kind = thing.kind or kind
        elif kind is None:
            thing.kind = self._new_kind(thing, frame, mask) or thing.kind
        else:
            thing.kind, kind.examples = kind, kind.examples + 1
            kind.look = kind.look.towards(thing.look, max(0.003, 1 / (kind.examples + 1)))
            if kind.examples in _RETAKES and (cut := self._cut(thing, frame, mask)) is not None:
                kind.picture, kind.colours = cut, _colours(cut)

    def _new_kind(self, thing: Thing, frame: Frame, mask: Levels) -> ThingKind | None:
        if (picture := self._cut(thing, frame, mask)) is None:
            return None
        if len(self.kinds) >= _MOST_KINDS:
            self.kinds.remove(min(self.kinds, key=lambda kind: kind.seen_at + 30 * kind.moves))
        self.kinds.append(
            ThingKind(next(self._kind_numbers), thing.look, picture, _colours(picture), self.time)
        )
        return self.kinds[-1]

    def _cut(self, thing: Thing, frame: Frame, mask: Levels) -> Image | None:
        grain, centre = self.grain, (thing.x - self.camera[0], thing.y - self.camera[1])
        small = self._small(centre, thing.look.size).intersect(Box.of(mask))
        if not small.crop(mask).any():
            return None
        pixels = Box(*(side * grain for side in small)).crop(frame.pixels)
        return np.dstack([pixels, small.crop(mask).repeat(grain, 0).repeat(grain, 1)])

    def _small(self, centre: Pair, size: Pair) -> Box:
        (x, y), across, down = centre, size[0] / 2, size[1] / 2
        return Box(*(round(side / self.grain) for side in (x - across, y - down, x + across, y + down)))


def _shrunk(pixels: Image, grain: int) -> Image:
    height, width = (max(1, side // grain) for side in pixels.shape[:2])
    whole = pixels[: height * grain, : width * grain]
    while grain > 1:  # averaging is quick only for a factor of two
        grain, whole = grain // 2, whole[: len(whole) // 2 * 2, : whole.shape[1] // 2 * 2]
        whole = np.asarray(cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return np.asarray(cv2.resize(whole, (width, height)), np.uint8)


def _colours(picture: Image) -> tuple[tuple[str, float], ...]:
    """Of the thing's own pixels. Those at its edge that have the scenery's colour are left out."""
    solid = picture[..., 3] > 0
    core = cv2.erode(picture[..., 3], np.ones((3, 3), np.uint8), borderValue=(0,)) > 0
    pixels = picture[core if core.any() else solid][None, :, :3]
    names = colours_of(pixels)
    is_pale = names[0][0] == "red" and np.median(pixels.min(2)) > _PALE
    return (("pink", names[0][1]), *names) if is_pale else names
