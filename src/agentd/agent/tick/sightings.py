"""The things that are worth showing or naming, as marks and as kinds in words."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from agentd.grounding.things import describe
from agentd.perception.geometry import Point
from agentd.perception.observation import Kind, Looks, Mark
from agentd.perception.things.thing import Thing, ThingKind
from agentd.perception.things.tracker import ThingTracker

PLAYER = "player"
_MOST_MARKS = 120
_TRACK_FRAMES, _TRACK_STRIDE = 30, 3
_SPECK = 4
"""In grains of the tracker. What stands still and is thinner than this is part of a texture."""
_CARPET = 60
"""So is a kind with more still members."""

Part = tuple[str, Collection[Thing]]
"""The player or an order, in words, and the things that it is about."""


class KindInSight(NamedTuple):
    kind: ThingKind
    words: str
    things: list[Thing]

    @property
    def moves(self) -> bool:
        return any(map(_is_mover, self.things))


def noteworthy(world: ThingTracker, labels: Sequence[Mark] = ()) -> list[Thing]:
    """What moves, and then what stands out and is neither a speck of the scenery nor a label's letter."""
    things = [
        t for t in world.things if t.kind and not t.is_pinned and (t.kind.is_established or not t.has_moved)
    ]
    large = ((t, t.box(world.camera)) for t in things if min(t.look.size) >= _SPECK * world.grain)
    still = _by_kind(t for t, box in large if not (_is_mover(t) or any(m.box.shared(box) for m in labels)))
    return [
        *filter(_is_mover, things),
        *(thing for members in still.values() if len(members) <= _CARPET for thing in members),
    ]


def kinds_of(things: Iterable[Thing]) -> list[KindInSight]:
    """Kinds that words cannot tell apart count as one."""
    members, kinds = _by_kind(things), dict[str, KindInSight]()
    for kind, own in members.items():
        words = describe(kind, list(members))
        kinds.setdefault(words, KindInSight(kind, words, [])).things.extend(own)
    return list(kinds.values())


def marks_of(world: ThingTracker, things: Iterable[Thing], parts: Sequence[Part] = ()) -> tuple[Mark, ...]:
    """It only reads, so any thread may call it. A thing of several parts is shown with the first."""
    shown: dict[Thing, tuple[str | None, int | None]] = {}
    for number, (words, members) in enumerate(parts):
        for thing in members:
            shown.setdefault(thing, (words, number))
    for thing in things:
        shown.setdefault(thing, (None, None))
    return tuple(_mark(world, thing, *part) for thing, part in list(shown.items())[:_MOST_MARKS])


def _mark(world: ThingTracker, thing: Thing, words: str | None, part: int | None) -> Mark:
    left, top = camera = world.camera
    # By index, since the tick may add to the track meanwhile.
    recent = (thing.track[-ago] for ago in range(1, min(len(thing.track), _TRACK_FRAMES) + 1, _TRACK_STRIDE))
    track = tuple(Point(round(x - left), round(y - top)) for _, x, y in recent) if thing.has_moved else ()
    looks = Looks(colours=thing.kind.colours if thing.kind else ())
    return Mark(
        thing.number, thing.box(camera), "", Kind.THING, state=words, looks=looks, part=part, track=track
    )


def _is_mover(thing: Thing) -> bool:
    return thing.has_moved and not thing.is_pinned


def _by_kind(things: Iterable[Thing]) -> dict[ThingKind, list[Thing]]:
    members: dict[ThingKind, list[Thing]] = {}
    for thing in things:
        if thing.kind:
            members.setdefault(thing.kind, []).append(thing)
    return members
