"""A scripted game with things that move, for steering. They are drawn on every screen that has `yard`.

`yard` is "live", or "frozen" while nothing moves. A screen's `controls` are what moves the blue player:
the arrows as a rule, "pointer", a table of keys and their ways, or None.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from agentd.perception.capture import RATE
from agentd.perception.geometry import Box, Point
from tests.support.fake.game import ScriptedGame
from tests.support.fake.screens import HEIGHT, WIDTH

BLUE, RED, YELLOW, GREEN = (240, 70, 20), (20, 20, 240), (20, 230, 240), (30, 220, 30)
ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SPEED = 5


@dataclass
class Sprite:
    """It bounces off the window's edges."""

    colour: tuple[int, int, int]
    x: float
    y: float
    vx: float = 0
    vy: float = 0
    side: int = 16

    @property
    def box(self):
        return Box(*(round(self.x), round(self.y)) * 2).grow(self.side // 2)

    def drift(self):
        self.vx *= 1 if self.side < self.x + self.vx < WIDTH - self.side else -1
        self.vy *= 1 if self.side < self.y + self.vy < HEIGHT - self.side else -1
        self.x, self.y = self.x + self.vx, self.y + self.vy

    def draw(self, pixels):
        self.box.crop(pixels)[:] = self.colour
        self.box.grow(-self.side // 3).crop(pixels)[:] = [level // 2 for level in self.colour]


class Moment(NamedTuple):
    """How things stood on one frame."""

    time: float
    keys: frozenset[str]
    pointer: Point
    player: Point
    sprites: list[Point]


class Yard(ScriptedGame):
    def __init__(self, screens, state, sprites=(), room=None, reading_s=0.0):
        """The player cannot leave the `room`. A reading of the screen is said to take `reading_s`."""
        super().__init__(screens, state)
        self.player, self.sprites = Sprite(BLUE, 240, 230, side=24), list(sprites)
        self.room, self._reading_s = room or Box(14, 14, WIDTH - 14, HEIGHT - 14), reading_s
        self.moments = []
        self._frame, self._shown = -1, (None, None)

    def down_between(self, start, end):
        return {key for moment in self.moments if start <= moment.time <= end for key in moment.keys}

    @property
    def picture(self):
        backdrop, mode = super().picture, self.screen.get("yard")
        if (frame := round(self.now * RATE)) > self._frame:
            self._frame = frame
            places = [sprite.box.centre for sprite in (self.player, *self.sprites)]
            self.moments.append(Moment(self.now, frozenset(self.down), self.pointer, places[0], places[1:]))
            if mode == "live":
                self._advance()
        sprites = [*self.sprites, self.player] if mode else []
        if (looks := (id(backdrop), [(sprite.box, sprite.colour) for sprite in sprites])) != self._shown[0]:
            pixels = backdrop.seen.frame.pixels.copy()
            for sprite in sprites:
                sprite.draw(pixels)
            seen = replace(backdrop.seen, frame=replace(backdrop.seen.frame, pixels=pixels))
            self._shown = looks, replace(backdrop, seen=replace(seen, seconds=self._reading_s))
        return self._shown[1]

    def _advance(self):
        player, controls, room = self.player, self.screen.get("controls", ARROWS), self.room
        for sprite in self.sprites:
            sprite.drift()
        if controls == "pointer":
            player.x, player.y = self.pointer if room.contains(self.pointer) else (player.x, player.y)
            return
        for across, down in (way for key, way in (controls or {}).items() if key in self.down):
            player.x = min(max(player.x + _SPEED * across, room.x0), room.x1)
            player.y = min(max(player.y + _SPEED * down, room.y0), room.y1)
