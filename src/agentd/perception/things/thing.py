"""A thing, and the kind that it shares with those that look like it.

Places are in the world: pixels of the frame, plus how far the camera has moved since tracking began.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from agentd.perception.geometry import Box, Image

Pair = tuple[float, float]
Colour = tuple[float, float, float]

HISTORY = 360
_VELOCITY_S = 0.3
_FRAME_S = 0.02
"""By this much, the time of a grab may differ from the time of its picture."""
_LATELY = 45
_FEWEST_EXAMPLES = 4
_ON_COURSE_S = 0.06
_SETTLING = 6
_COLOUR_APART = 48.0


class Appearance(NamedTuple):
    width: float
    height: float
    colour: Colour

    @property
    def size(self) -> Pair:
        return self.width, self.height

    @property
    def side(self) -> float:
        return max(self.width, self.height)

    def shape_apart(self, other: "Appearance", grain: float) -> float:
        """From 1 on, they are of different shapes. `grain` is the error of a length."""
        across = (self.width + 2 * grain) / (other.width + 2 * grain)
        down = (self.height + 2 * grain) / (other.height + 2 * grain)
        return math.log(max(across, down, 1 / across, 1 / down), 1.5)

    def apart(self, other: "Appearance", grain: float) -> float:
        """From 1 on, they are of different kinds."""
        return max(self.shape_apart(other, grain), math.dist(self.colour, other.colour) / _COLOUR_APART)

    def towards(self, other: "Appearance", share: float) -> "Appearance":
        (w, h, (b, g, r)), (w2, h2, (b2, g2, r2)) = self, other
        colour = b + (b2 - b) * share, g + (g2 - g) * share, r + (r2 - r) * share
        return Appearance(w + (w2 - w) * share, h + (h2 - h) * share, colour)


@dataclass(eq=False)
class ThingKind:
    number: int
    look: Appearance
    picture: Image
    """An example, in BGRA. What is not the thing is transparent."""
    colours: tuple[tuple[str, float], ...]
    """Names with their shares, the dominant one first."""
    seen_at: float
    examples: int = 0
    seen_moving: int = 0
    seen_still: int = 0
    travel: float = 0.0
    """How far its things have gone in all, while they kept their shape."""
    ways: set[tuple[int, bool]] = field(default_factory=set)
    """Each axis that its things have travelled along, and whether that was forwards."""

    @property
    def is_established(self) -> bool:
        """It is more than a shred of something that showed for a moment."""
        return self.examples >= _FEWEST_EXAMPLES or bool(self.ways)

    @property
    def moves(self) -> bool:
        return self.seen_moving > self.seen_still / 2


@dataclass(eq=False)
class Thing:
    number: int
    x: float
    y: float
    """Its centre."""
    look: Appearance
    born_at: float
    seen_at: float
    vx: float = 0.0
    vy: float = 0.0
    """In pixels a second."""
    kind: ThingKind | None = None
    """None for the first few frames."""
    sightings: int = 1
    has_moved: bool = False
    is_pinned: bool = False
    """It keeps its place on the screen while the camera moves, as a score does."""
    is_fresh: bool = True
    """It differs from the remembered scenery, and does not merely stand out."""
    alone_at: float = 0.0
    """When it last overlapped no other thing."""
    spotted_at: float = -math.inf
    """When it was last found by its sprite."""
    unrest: float = 0.0
    """How much its shape has changed from frame to frame of late. A shred of scenery never keeps one."""
    agility: Pair | None = None
    """How far it can get in a tick on each axis. That is known only of the player."""
    stirred_at: float = 0.0
    on_screen: Pair = (0.0, 0.0)
    camera: Pair = (0.0, 0.0)
    """When it last moved on the screen, and where it and the camera then were."""
    track: deque[tuple[float, float, float]] = field(default_factory=lambda: deque(maxlen=HISTORY))
    """Time, x and y."""
    _steady_s: float = 0.0

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)

    @property
    def is_on_course(self) -> bool:
        """Its last steps agree, so that its velocity is more than one jump."""
        return self._steady_s > _ON_COURSE_S

    def can_get(self, across: float, down: float, time: float, grain: float) -> bool:
        """Whether it can have gone so far since it was seen. A paddle does not leave its line."""
        ticks = 1.5 + 40 * (time - self.seen_at)
        rooms = zip((across, down), self.agility or (math.inf, math.inf), self.look.size, strict=True)
        return all(abs(way) < ticks * pace + 0.25 * side + 3 * grain for way, pace, side in rooms)

    def at(self, time: float) -> Pair:
        return self.x + self.vx * (time - self.seen_at), self.y + self.vy * (time - self.seen_at)

    def box(self, camera: Pair) -> Box:
        """On the frame."""
        x, y, across, down = self.x - camera[0], self.y - camera[1], self.look.width / 2, self.look.height / 2
        return Box(round(x - across), round(y - down), round(x + across), round(y + down))

    def ago(self, seconds: float) -> tuple[float, float, float]:
        """The entry of its track from about that long ago, or else the first."""
        return next((old for old in reversed(self.track) if self.seen_at - old[0] >= seconds), self.track[0])

    def ways(self, grain: float) -> set[tuple[int, bool]]:
        """Where it has been going of late, by more than a flicker or a glint does."""
        steps = self.x - (old := self.track[-min(len(self.track), _LATELY)])[1], self.y - old[2]
        least = 2 * self.look.side + 4 * grain
        return {(axis, step > 0) for axis, step in enumerate(steps) if abs(step) > least}

    def stay(self, time: float, x: float, y: float) -> None:
        """A quicker `see`, for a thing that stands as it did."""
        self.x, self.y, self.seen_at, self.alone_at, self.sightings = x, y, time, time, self.sightings + 1
        self.track.append((time, x, y))

    def see(self, time: float, x: float, y: float, look: Appearance | None, grain: float) -> None:
        """`look` is None while another thing hides part of it."""
        elapsed = max(time - self.seen_at, 0.005)
        miss_x, miss_y = x - self.x - self.vx * elapsed, y - self.y - self.vy * elapsed
        # After a bounce the old velocity says nothing, and nor does the step that spans the bounce.
        turned = (
            max(abs(miss_x) - abs(self.vx) * _FRAME_S, abs(miss_y) - abs(self.vy) * _FRAME_S) > 2.3 * grain
        )
        span = elapsed if turned else max(elapsed, min(self._steady_s + elapsed, _VELOCITY_S))
        self._steady_s = 0.3 * elapsed if turned else span
        self.vx, self.vy = self.vx + miss_x / span, self.vy + miss_y / span
        self.x, self.y, self.seen_at, self.sightings = x, y, time, self.sightings + 1
        self.track.append((time, x, y))
        if look:
            self.unrest += (look.shape_apart(self.look, grain) - self.unrest) / min(
                self.sightings - 1, _SETTLING
            )
            is_other = math.dist(look.colour, self.look.colour) > _COLOUR_APART
            self.look = self.look.towards(look, 0.6 if is_other else 1 / min(self.sightings, _SETTLING))
            self.alone_at = time
        if not self.has_moved and self.sightings > 2:
            _, old_x, old_y = self.track[0]
            # The middle of a thing shifts a little as its shape changes.
            most = (6 + 20 * self.unrest) * grain
            across, down = min(0.35 * self.look.width, most), min(0.35 * self.look.height, most)
            self.has_moved = max(abs(x - old_x) - across, abs(y - old_y) - down) > 2.5 * grain
