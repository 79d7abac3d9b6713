"""Gather coins and keep away from monsters, in an endless meadow that scrolls under the player."""

import math
import random
from dataclasses import dataclass
from functools import cache

import numpy as np

from agentd.arcade.game import Picture, Pointer, axis
from agentd.arcade.paint import Sketch, clouds, shaded, write

WIDTH, HEIGHT = 1280, 720
THINGS = 24
SPEED, MONSTER_SPEED, REACH = 4.0, 1.6, 28  # pixels a step; pixels from middle to middle

# Places are complex numbers, x + yj, measured from where the player starts. The meadow repeats itself.
_MEADOW = (1920, 1440)
DOOR = 420 - 164j
_HOUSE, _WALL = (420 - 230j, 170 + 150j), (-330 + 40j, 28 + 200j)  # middle and size
_ROCKS = [(at, 56 + 44j) for at in (260 + 210j, -520 - 260j, 790 + 90j, -120 + 560j, 560 + 620j, -760 + 430j)]
_SOLID = [_HOUSE, _WALL, *_ROCKS]
# Things that are left behind come back on the opposite side, so that their number in view stays the same.
_AROUND = (WIDTH + 48, HEIGHT + 48)


@dataclass
class Monster:
    at: complex
    heading: float
    turn: float = 0.0

    @property
    def velocity(self) -> complex:
        return MONSTER_SPEED * complex(math.cos(self.heading), math.sin(self.heading))


class Field:
    def __init__(self, seed: int = 0, things: int = THINGS) -> None:
        self._random = random.Random(seed)
        self.player = 0j
        self.coins = [self._free_place() for _ in range(things - things // 3)]
        self.monsters = [self._monster() for _ in range(things // 3)]
        self._steps = self._loot = self._hits = self._at_door = 0

    def step(self, keys: frozenset[str], pointer: Pointer = None) -> None:
        self._steps += 1
        way = complex(axis(keys, "left", "right"), axis(keys, "up", "down"))
        for part in (way.real, way.imag * 1j):
            if part and not is_solid(ahead := self.player + part * SPEED / abs(way)):
                self.player = ahead
        self._at_door += abs(_wrapped(self.player - DOOR, _MEADOW)) < 50
        for n, coin in enumerate(self.coins):
            self.coins[n] = near = self.player + _wrapped(coin - self.player, _AROUND)
            taken = abs(near - self.player) < REACH
            self._loot += taken
            if taken or (abs(near - coin) > 1 and is_solid(near)):
                self.coins[n] = self._free_place()
        for n, monster in enumerate(self.monsters):
            self._wander(monster)
            if abs(monster.at - self.player) < REACH:
                self._hits += 1
                self.monsters[n] = self._monster()

    def draw(self) -> Picture:
        art, beat = _art(), self._steps // 10
        corner = complex(round(self.player.real) - WIDTH // 2, round(self.player.imag) - HEIGHT // 2)
        left, top = int(corner.real) % _MEADOW[0], int(corner.imag) % _MEADOW[1]
        picture = art.meadow[top : top + HEIGHT, left : left + WIDTH].copy()
        shown = [(art.coin, coin) for coin in self.coins]
        shown += [(art.monster[(beat + n) % 2], monster.at) for n, monster in enumerate(self.monsters)]
        for sprite, at in shown:
            sprite.put(picture, (at - corner).real, (at - corner).imag)
        art.player.put(picture, WIDTH / 2, HEIGHT / 2)
        write(picture, f"Coins {self._loot}   Hits {self._hits}")
        return picture

    def tally(self) -> dict[str, float]:
        return {"loot": self._loot, "hits": self._hits, "reached_door": min(self._at_door, 1)}

    def _wander(self, monster: Monster) -> None:
        if self._random.random() < 1 / 60:
            monster.turn = self._random.uniform(-0.02, 0.02)
        monster.heading += monster.turn
        ahead = monster.at + monster.velocity
        if is_solid(ahead) and not is_solid(monster.at):
            monster.heading += math.pi
        else:
            monster.at = self.player + _wrapped(ahead - self.player, _AROUND)

    def _monster(self) -> Monster:
        return Monster(self._free_place(), self._random.uniform(0, math.tau))

    def _free_place(self) -> complex:
        while True:
            away = complex(*(self._random.uniform(-side / 2, side / 2) for side in _AROUND))
            if abs(away) > 200 and not is_solid(self.player + away):
                return self.player + away


def is_solid(place: complex) -> bool:
    """Whether a body with its middle there would be in a rock, the wall or the house."""
    return bool(_solid_cells()[int(place.imag % _MEADOW[1]) // 4 - 1, int(place.real % _MEADOW[0]) // 4 - 1])


@cache
def _solid_cells() -> Picture:
    width, height = _MEADOW
    places = np.arange(6, width + 6, 4) + 1j * np.arange(6, height + 6, 4)[:, None]
    cells = np.zeros(places.shape, np.uint8)
    for middle, size in _SOLID:
        away = places - middle + complex(width, height) / 2
        across, down = abs(away.real % width - width / 2), abs(away.imag % height - height / 2)
        cells |= (across < size.real / 2 + 12) & (down < size.imag / 2 + 12)
    return cells


def _wrapped(away: complex, size: tuple[int, int]) -> complex:
    return complex(math.remainder(away.real, size[0]), math.remainder(away.imag, size[1]))


class _Art:
    def __init__(self) -> None:
        self.meadow = np.pad(_meadow(), ((0, HEIGHT), (0, WIDTH), (0, 0)), "wrap")
        coin = Sketch(24, 24).oval((0, 0, 24, 24), "#ffd21f", "#a86a00").oval((5, 5, 19, 19), "#ffe873")
        self.coin = coin.slab((10.5, 7, 13.5, 17), "#d99a00", radius=1).sprite()
        self.monster = [
            Sketch(38, 36)
            .shape((5, 14, 5, squat, 16, 8), "#ffe9d6")
            .shape((33, 14, 33, squat, 22, 8), "#ffe9d6")
            .slab((1, 5 + squat, 37, 35), "#e0334a", "#701226", 14)
            .eye(13, 17 + squat, 4.5)
            .eye(25, 17 + squat, 4.5)
            .slab((12, 26, 26, 30), "#701226", radius=2)
            .shape((14, 26, 18, 26, 16, 30), "#ffffff")
            .shape((20, 26, 24, 26, 22, 30), "#ffffff")
            .sprite()
            for squat in (0, 2)
        ]
        self.player = (
            Sketch(34, 42)
            .oval((6, 34, 16, 42), "#15265e")
            .oval((18, 34, 28, 42), "#15265e")
            .slab((16, 3, 18, 10), "#15265e", radius=0)
            .oval((13.5, 0, 20.5, 7), "#9fe6ff", "#15265e")
            .slab((1, 8, 33, 38), "#2f7bff", "#15265e", 10)
            .slab((6, 14, 28, 27), "#d6f3ff", radius=6)
            .oval((10, 17, 14, 24), "#15265e")
            .oval((20, 17, 24, 24), "#15265e")
            .sprite()
        )


_art = cache(_Art)


def _meadow() -> Picture:
    width, height = _MEADOW
    lush = 0.55 * clouds(1, width, height, 160) + 0.25 * clouds(2, width, height, 24)
    ground, chance = shaded(lush + 0.2 * clouds(3, width, height, 4), "#35753c", "#74b356"), random.Random(4)
    tufts = [
        Sketch(14, 10).shape((0, 2, 5, 7, 7, 0, 9, 7, 14, 2, 10, 10, 4, 10), green).sprite()
        for green in ("#3c7f40", "#468c44", "#72b05a")
    ]
    clover = Sketch(10, 10).oval((0, 3, 6, 9), "#86bf6c").oval((4, 3, 10, 9), "#86bf6c")
    tufts.append(clover.oval((2, 0, 8, 6), "#93c979").sprite())
    for _ in range(1400):
        chance.choice(tufts).put(ground, chance.uniform(8, width - 8), chance.uniform(8, height - 8))
    rock = Sketch(60, 50).oval((0, 26, 60, 50), "#00000038").slab((2, 3, 58, 45), "#8b909b", "#4c505c", 19)
    rock.oval((12, 8, 38, 22), "#aab0ba")
    for (middle, _), sketch in zip(_SOLID, [_house(), _wall(), *[rock] * len(_ROCKS)], strict=True):
        sketch.sprite().put(ground, middle.real % width, middle.imag % height)
    return ground


def _wall() -> Sketch:
    wall = Sketch(28, 200)
    for top in range(0, 200, 20):
        wall.slab((0, top, 28, top + 20), "#a39d92" if top % 40 else "#948e85", "#55514b")
    return wall


def _house() -> Sketch:
    house = Sketch(180, 150).slab((8, 60, 172, 150), "#eadbb8", "#6b5636")
    house.shape((0, 72, 26, 0, 154, 0, 180, 72), "#566178")
    for y in range(14, 72, 14):
        house.slab((26 - y * 0.36, y, 154 + y * 0.36, y + 1), "#414a5e", radius=0)
    for left in (24, 126):
        house.slab((left, 90, left + 30, 118), "#55707f", "#6b5636")
    return house.slab((70, 92, 110, 150), "#8a4a1f", "#4a250c", 6).oval((100, 120, 105, 125), "#e8d9a8")
