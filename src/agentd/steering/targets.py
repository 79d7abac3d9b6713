"""Which of the things an order is about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from agentd.config.intents import Manoeuvre, Order
from agentd.grounding.ranking.description import Place
from agentd.grounding.things import ThingWords, is_missile
from agentd.perception.things.thing import Pair, Thing, ThingKind
from agentd.perception.things.tracker import ThingTracker

_PROVEN_S = 0.2
"""For so long must a kind have fitted the verb, since sparks and fragments do for a moment."""
_SHRED = 0.45
_STALLED_S = 0.4
_LATELY_S = 0.5
_FEWEST_SIGHTINGS = 8
_SPECK = 2.5
_RECENT_S = 2.0
_INHERIT_S = 4.0
_FORGET_S = 6.0
"""A kind that has been gone for this long no longer keeps others from being taken for the name."""
_HOSTILE = (Manoeuvre.AVOID, Manoeuvre.SHOOT)


@dataclass(eq=False)
class Target:
    order: Order
    words: ThingWords
    place: Pair | None = None
    """In the world, where the words name a place and no thing."""
    side: Place | None = None
    """On the frame, where the words name a side or a corner."""
    things: list[Thing] = field(default_factory=list)
    kinds: set[ThingKind] = field(default_factory=set)
    """What the words have been taken to mean."""
    rivals: list[ThingKind] = field(default_factory=list)
    """The kinds that fit the verb, while the words do not choose between them."""
    is_contested: bool = False
    """Another order avoids whatever moves, so a moving kind is not meant merely for being the only one."""
    is_ambiguous: bool = False
    """Nor does any model."""
    seen_at: float = -math.inf
    moved_at: float = -math.inf
    _flight: tuple[float, float, float] = -math.inf, 1.0, 1.0
    """When one of its things was last on a steady course, with its size and speed."""
    _heirs: list[Thing] = field(default_factory=list)
    _fitted: dict[ThingKind, tuple[float, float]] = field(default_factory=dict)
    """From when to when each kind has fitted the verb."""

    @property
    def was_seen(self) -> bool:
        return self.seen_at > -math.inf

    @property
    def is_sought(self) -> bool:
        return self.order.manoeuvre not in (Manoeuvre.AVOID, Manoeuvre.HEAD)

    @property
    def precedence(self) -> tuple[bool, bool, bool]:
        """The more telling words choose first, and a danger goes before a prize."""
        return not self.words.is_telling, self.words.is_general, self.order.manoeuvre not in _HOSTILE

    def choose(self, world: ThingTracker, things: Sequence[Thing], player: Thing, line: int | None) -> None:
        """`things` are those that no other order has taken."""
        now = world.time
        is_scrolled = any(world.camera)
        if self.words.is_general and is_scrolled:  # scrolling tears shreds off the scenery
            things = [thing for thing in things if _is_solid_mover(thing, world.grain)]
        if line is not None and abs((world.view.vy, world.view.vx)[line]) > 15 * world.grain:
            line = None  # the game scrolls by itself, so even what stands still comes to the player
        fitting = [t for t in things if t.kind and self._fits_verb(t, player, line, world.grain)]
        for thing in fitting:
            assert thing.kind
            since = now - min(now - thing.born_at, _PROVEN_S) * (thing.has_moved or not thing.is_fresh)
            self._fitted[thing.kind] = min(self._fitted.get(thing.kind, (since, now))[0], since), now
        self._fitted = {k: span for k, span in self._fitted.items() if now - span[1] < 60 or k in self.kinds}
        self._name(world, player, line)
        is_one = self.order.manoeuvre not in _HOSTILE and line is not None
        kept = [t for t in self.things if is_one and t.has_moved and t.sightings > _FEWEST_SIGHTINGS]
        chosen = [thing for thing in fitting if thing.kind in self.kinds or thing in kept[:1]]
        is_ball = self.order.manoeuvre is Manoeuvre.CATCH and line is not None
        self._heirs = self._heirs_among(things, chosen, now) if is_ball else []
        others = things if is_scrolled and self.words.is_general else self._heirs
        self.things = chosen + [thing for thing in others if thing not in chosen]
        self.seen_at = now if self.things else self.seen_at
        if any(math.dist(t.ago(0.2)[1:], (t.x, t.y)) > world.grain for t in self.things if t.seen_at == now):
            self.moved_at = now

    def _heirs_among(self, things: Sequence[Thing], chosen: list[Thing], now: float) -> list[Thing]:
        """While the target is gone, what flies as it did is that target, in another light or colour."""
        heirs = [heir for heir in self._heirs if heir in things and now - heir.stirred_at < _STALLED_S]
        flying = [thing for thing in things if thing.is_on_course and thing.seen_at == now]
        flown_at, side, speed = self._flight
        if old := [
            t for t in flying if t in chosen and t.sightings > _FEWEST_SIGHTINGS and t.speed > t.look.side
        ]:
            self._flight = now, old[0].look.side, old[0].speed
        elif now - flown_at < _INHERIT_S:
            alike = [t for t in flying if 0.35 < t.look.side / side < 1.7 and 0.6 < t.speed / speed < 1.7]
            heirs += [thing for thing in alike if thing not in heirs]
        return heirs

    def _name(self, world: ThingTracker, player: Thing, line: int | None) -> None:
        now, fitted = world.time, self._fitted
        proven = [kind for kind, (first, last) in fitted.items() if last - first >= _PROVEN_S * 0.99]
        proven = [k for k in proven if k.is_established and (k.ways or k.look.side > _SPECK * world.grain)]
        meant = self.words.meant(proven, player.look.side)
        if self.order.manoeuvre is Manoeuvre.SHOOT and not self.words.is_telling:
            meant = [kind for kind in meant if not is_missile(kind, player.look.side)]
        if self.words.is_telling or self.words.is_general:
            self.kinds = set(meant)
            return
        if vouched := set(filter(self.words.vouches_for, meant)):
            self.kinds, self.rivals = vouched, []
        # Dangers come in many colours, so those of one shape count as one kind.
        by_shape = self.order.manoeuvre in _HOSTILE
        if not vouched and not any(now - fitted[kind][1] < _FORGET_S for kind in self.kinds):
            recent = [kind for kind in meant if now - fitted[kind][1] < _RECENT_S]
            free = [kind for kind in recent if not (self.is_contested and line is None and kind.moves)]
            is_one = len(free) == 1 or (by_shape and _one_shape(free, world.grain))
            self.kinds |= set(free if is_one else ())
            self.rivals = [] if is_one else recent
            return
        if by_shape:
            usual = max(self.kinds, key=lambda kind: kind.examples).look
            self.kinds |= {kind for kind in meant if kind.look.shape_apart(usual, world.grain) < 1}
        self.rivals = []

    def _fits_verb(self, thing: Thing, player: Thing, line: int | None, grain: float) -> bool:
        assert thing.kind
        manoeuvre, is_named = self.order.manoeuvre, self.words.is_telling
        moves = thing.has_moved or (thing.kind.moves and thing.is_fresh)
        if thing.is_pinned or (self.words.is_general and not moves):
            return False
        if manoeuvre in _HOSTILE or manoeuvre is Manoeuvre.FOLLOW:
            rests = thing.kind in self.kinds and (thing.is_fresh or line is None)
            return moves or rests or (is_named and not thing.kind.moves and line is None)
        if line is None:
            return True
        # A paddle can catch only what is on its line or crosses it. The other paddle does neither.
        across, size = (thing.y, thing.x)[line], (player.look.size[1 - line] + thing.look.size[1 - line]) / 2
        gap, start = abs(across - (player.y, player.x)[line]), thing.track[0][2 - line]
        if manoeuvre is Manoeuvre.WALK_TO:
            return gap < 2 * size
        crosses = abs(across - start) > thing.look.side or abs((thing.vy, thing.vx)[line]) > 15 * grain
        crosses &= thing.seen_at - thing.stirred_at < _STALLED_S
        crosses &= bool({(1 - line, True), (1 - line, False)} & thing.kind.ways)
        is_riding = (
            gap < 1.5 * size
            and math.dist(thing.track[0][1:], player.ago(player.seen_at - thing.born_at)[1:])
            < player.look.side
        )
        is_typical = thing.look.shape_apart(thing.kind.look, grain) < 1
        return (moves and crosses) or (gap < size and (moves or is_named) and is_typical and not is_riding)


def _is_solid_mover(thing: Thing, grain: float) -> bool:
    """It keeps its shape or goes a steady way, and does more than blink on the spot."""
    if thing.is_pinned or not thing.has_moved or min(thing.look.size) <= _SPECK * grain:
        return False
    gone = math.dist(thing.ago(_LATELY_S)[1:], (thing.x, thing.y))
    return gone > (4 * grain if thing.unrest < _SHRED else max(8 * grain, 0.5 * thing.look.side))


def _one_shape(kinds: Sequence[ThingKind], grain: float) -> bool:
    """Most of them, since one that is half off the screen has another."""
    alike = [sum(a.look.shape_apart(b.look, grain) < 1 for b in kinds) for a in kinds]
    return max(alike, default=0) > 0.6 * len(kinds)
