"""Which blob is which thing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image
from agentd.perception.motion import Levels, Mask
from agentd.perception.things.thing import Colour, Pair, Thing

Floats = NDArray[np.float64]

_FASTEST = 0.06
"""Of the picture's longer side in a tick, for a thing whose velocity is not known yet."""
_COLOUR = 70.0
_UNSEEN = 0.12
_WORST = 2.6


class Sightings(NamedTuple):
    """Blobs, or things where they are expected, on the frame."""

    centres: Floats
    sizes: Floats
    colours: Floats

    @classmethod
    def expected(cls, things: Sequence[Thing], time: float, camera: Pair) -> "Sightings":
        rows = [(*thing.at(time), *thing.look.size, *thing.look.colour) for thing in things]
        table = np.array(rows).reshape(-1, 7)
        return cls(table[:, :2] - camera, table[:, 2:4], table[:, 4:])


class Host(NamedTuple):
    """A larger thing that has been placed in a shared blob."""

    box: Box
    colour: Colour
    could_hide: bool


def inside(things: Sightings, blobs: Sightings, least: float) -> Mask:
    """Things x blobs: whether at least that share of the thing lies within the blob."""
    share = np.ones((len(things.centres), len(blobs.centres)))
    for axis in (0, 1):
        own, other = things.sizes[:, axis, None], blobs.sizes[:, axis]
        gap = np.abs(things.centres[:, axis, None] - blobs.centres[:, axis])
        share *= np.clip(np.minimum((own + other) / 2 - gap, other) / own, 0, 1)
    return share >= least


def pair_up(
    things: Sequence[Thing],
    expected: Sightings,
    blobs: Sightings,
    is_free: Mask,
    handicaps: Floats,
    time: float,
    side: float,
    grain: float,
) -> list[tuple[int, int]]:
    """Indices of things and their blobs. The best matches choose first."""
    reach = np.array([_reach(thing, side) * _allowance(thing, time) for thing in things]) + 2 * grain
    gaps = np.hypot(*(expected.centres[:, axis, None] - blobs.centres[:, axis] for axis in (0, 1)))
    for index, mover in enumerate(things):
        for blob in np.flatnonzero(gaps[index] < reach[index]).tolist() if mover.agility else ():
            across, down = blobs.centres[blob] - expected.centres[index]
            gaps[index, blob] = gaps[index, blob] if mover.can_get(across, down, time, grain) else np.inf
    own, other = np.nonzero((gaps < reach[:, None]) & is_free)
    sizes = np.log((expected.sizes[own] + 2 * grain) / (blobs.sizes[other] + 2 * grain))
    colours = np.linalg.norm(expected.colours[own] - blobs.colours[other], axis=1) / _COLOUR
    # A thing may change its colour or its shape where it is expected, but not while it jumps.
    costs = 1.7 * gaps[own, other] / reach[own] + 1.5 * np.abs(sizes).sum(1) + np.minimum(colours, 2.1)
    costs += (handicaps + [0.4 * (thing.sightings < 3) for thing in things])[own]
    pairs, taken, found = [], set(), set()
    for index in np.argsort(costs)[: np.count_nonzero(costs < _WORST)].tolist():
        if (thing := int(own[index])) not in found and (blob := int(other[index])) not in taken:
            pairs.append((thing, blob))
            found.add(thing)
            taken.add(blob)
    return pairs


def _allowance(thing: Thing, time: float) -> float:
    """What has been hidden may have gone anywhere meanwhile."""
    return 1 + min(8 * max(0.0, time - thing.seen_at - 0.06), 1.5) * (thing.has_moved and thing.unrest < 0.5)


def _reach(thing: Thing, side: float) -> float:
    if not thing.has_moved and (not thing.is_fresh or thing.seen_at - thing.born_at > 0.5):
        return (1.5 if thing.is_fresh else 0.7) * thing.look.side
    girth = math.sqrt(thing.look.width * thing.look.height)
    is_known = thing.sightings > 2
    return (
        max(_FASTEST * side * (0.7 if is_known else 1), 2.2 * girth, 4 * max(thing.agility or (0,)))
        + 0.07 * thing.speed
    )


def could_hide(host: Thing, guest: Thing) -> bool:
    """Whether the host has the guest's colour anyway, so that finding that colour in it proves nothing."""
    assert host.kind
    pixels = host.kind.picture[::2, ::2].reshape(-1, 4)
    is_alike = _fit(pixels[pixels[:, 3] > 0, :3], np.array(guest.look.colour)) > 0.5
    return bool(is_alike.sum() > 0.15 * len(is_alike))


def _fit(pixels: NDArray[np.uint8] | Floats, colour: Floats) -> NDArray[np.float32]:
    offsets = (pixels - colour.astype(np.float32)) / _COLOUR
    return np.asarray(np.exp(-np.einsum("...c,...c", offsets, offsets)), np.float32)


def find_within(
    picture: Image, mask: Levels, blob: Box, colour: Floats, expected: Box, hosts: Sequence[Host]
) -> tuple[Pair, float]:
    """Where a thing lies in a blob that it shares, and how much of it shows, from 0 to 1."""
    blob = blob.intersect(Box.of(mask))
    likeness = _fit(blob.crop(picture), colour)
    fits = 0.35 + 0.65 * likeness
    for box, other, hides in hosts:
        within = box.shift(-blob.x0, -blob.y0)
        if not hides:  # what is more like the host is the host's, or a caught thing would live on in it
            own_share = within.crop(likeness)
            own_share *= own_share > _fit(within.crop(blob.crop(picture)), np.array(other))
        within.crop(fits)[:] = _UNSEEN if hides else within.crop(likeness)
    fits *= blob.crop(mask) > 0
    width, height = max(1, min(expected.width, blob.width)), max(1, min(expected.height, blob.height))
    sums = np.asarray(cv2.integral(fits), np.float64)
    shares = sums[height:, width:] - sums[:-height, width:] - sums[height:, :-width] + sums[:-height, :-width]
    shares /= width * height
    xs, ys = np.arange(shares.shape[1]) + blob.x0, np.arange(shares.shape[0]) + blob.y0
    detours = np.abs(xs - expected.x0) / width + np.abs(ys - expected.y0)[:, None] / height
    row, column = divmod(int(np.argmax(shares - 0.04 * detours)), shares.shape[1])
    place = Box(column, row, column + width, row + height)
    own = place.crop(blob.crop(mask)) > 0
    # Its colour must show: in many of its pixels, or in their mean where it has several.
    mean = _fit(place.crop(blob.crop(picture))[own].mean(0), colour) if own.any() else 0.0
    shows = min(shares[row, column], max(1.5 * float((place.crop(likeness) * own).mean()), float(mean) / 2))
    return (float(xs[column]) + width / 2, float(ys[row]) + height / 2), float(shows)
