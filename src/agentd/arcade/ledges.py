"""Run to the right, and jump with Up over pipes and enemies. An enemy's touch sends the player back."""

import random
from dataclasses import dataclass
from functools import cache

import numpy as np

from agentd.arcade.game import Picture, Pointer, axis
from agentd.arcade.paint import Sketch, clouds, fade, shaded, write

WIDTH, HEIGHT, GROUND = 960, 540, 460
RUN, JUMP, GRAVITY = 4.0, 12.5, 0.5  # pixels a step, and pixels a step each step
BODY, PIPE, METRE = 32, 64, 40  # widths in pixels
_START, _LEAD = 120.0, 360  # the camera keeps the player this far from the left edge


@dataclass
class LevelStretch:
    """Level ground with one enemy on it, and the pipe that ends it."""

    start: float
    pipe: float
    height: int
    enemy: float
    pace: float
    alive: bool = True


class Ledges:
    def __init__(self, seed: int = 0) -> None:
        self._random = random.Random(seed)
        self.x, self.y = _START, 0.0  # y is the height of the feet above the ground
        self._speed = self._rise = 0.0
        self._standing = True
        self._stretches = [LevelStretch(0, self._random.randint(600, 800), 56, 0, 0, alive=False)]
        self._furthest, self._deaths, self._steps = self.x, 0, 0

    @property
    def near(self) -> list[LevelStretch]:
        return [each for each in self._stretches if each.start - WIDTH < self.x < each.pipe + WIDTH]

    def step(self, keys: frozenset[str], pointer: Pointer = None) -> None:
        self._steps += 1
        while (last := self._stretches[-1]).pipe < self.x + WIDTH:
            pipe = last.pipe + self._random.randint(620, 900)
            height, pace = self._random.choice((56, 72, 96)), -self._random.uniform(0.9, 1.5)
            self._stretches.append(LevelStretch(last.pipe + PIPE / 2, pipe, height, pipe - 120, pace))
        self._move(keys)
        for stretch in self.near:
            if stretch.alive:
                self._walk(stretch)
        self._furthest = max(self._furthest, self.x)

    def draw(self) -> Picture:
        art, left = _art(), round(max(self.x - _LEAD, 0))
        picture = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        for rows, slowness, strip in art.layers:
            shift = left // slowness % WIDTH
            picture[rows] = strip[:, shift : shift + WIDTH]
        for stretch in self.near:
            art.pipes[stretch.height].put(picture, stretch.pipe - left, GROUND - stretch.height / 2)
            if stretch.alive:
                art.enemy[self._steps // 10 % 2].put(picture, stretch.enemy - left, GROUND - 15)
        art.player[self._speed < 0].put(picture, self.x - left, GROUND - self.y - 22)
        write(picture, f"Distance {self.tally()['distance']}   Deaths {self._deaths}")
        return picture

    def tally(self) -> dict[str, float]:
        return {"distance": int((self._furthest - _START) / METRE), "deaths": self._deaths}

    def _move(self, keys: frozenset[str]) -> None:
        self._speed += (RUN * axis(keys, "left", "right") - self._speed) * 0.2
        ahead = max(self.x + self._speed, BODY / 2)
        if self._floor(ahead) <= self.y:
            self.x = ahead
        self._rise = JUMP if self._standing and "up" in keys else self._rise - GRAVITY
        floor = self._floor(self.x)
        self.y = max(self.y + self._rise, floor)
        self._standing = self.y == floor
        if self._standing:
            self._rise = 0

    def _floor(self, x: float) -> int:
        return max((each.height for each in self.near if abs(each.pipe - x) < (PIPE + BODY) / 2), default=0)

    def _walk(self, stretch: LevelStretch) -> None:
        stretch.enemy += stretch.pace
        # It turns well short of the pipe behind it, so that nobody lands on it blindly or restarts in it.
        if not stretch.start + 260 < stretch.enemy < stretch.pipe - PIPE:
            stretch.pace *= -1
        if abs(stretch.enemy - self.x) < BODY - 4 and self.y < 26:
            if self._rise < 0:
                stretch.alive, self._rise = False, JUMP / 2
            else:
                self._deaths += 1
                self.x, self.y, self._speed, self._rise = stretch.start + BODY, 0, 0, 0


class _Art:
    def __init__(self) -> None:
        sky = fade(WIDTH, HEIGHT, "#6db9f2", "#dff1fb")
        cloud = Sketch(130, 50).oval((0, 20, 70, 50), "#f6fbff").oval((30, 0, 100, 50), "#f6fbff")
        cloud.oval((65, 18, 130, 50), "#f6fbff")
        for x, y in ((140, 110), (450, 70), (760, 140)):
            cloud.sprite().put(sky, x, y)
        _hills(sky, 255, 40, 3, fade(WIDTH, HEIGHT, "#5f7fb8", "#d5e6f5"))
        _hills(sky, 385, 28, 2, shaded(clouds(2, WIDTH, HEIGHT, 20), "#6aa583", "#86b995"))
        sky[GROUND:] = shaded(clouds(3, WIDTH, HEIGHT - GROUND, 8), "#6e4a2c", "#94683e")
        sky[GROUND : GROUND + 12] = shaded(clouds(4, WIDTH, 12, 4), "#3f8f3a", "#67b84c")
        bands = ((0, 200, 12), (200, 345, 6), (345, GROUND, 3), (GROUND, HEIGHT, 1))
        self.layers = [(slice(top, end), slow, np.tile(sky[top:end], (1, 2, 1))) for top, end, slow in bands]
        self.pipes = {
            high: Sketch(PIPE, high)
            .slab((4, 10, PIPE - 4, high), "#c2793a", "#5f3414", 1)
            .slab((12, 20, 18, high - 3), "#e8aa6c", radius=1)
            .slab((0, 0, PIPE, 18), "#d18844", "#5f3414")
            .sprite()
            for high in (56, 72, 96)
        }
        self.enemy = [
            Sketch(36, 30)
            .oval((3 + stride, 23, 14 + stride, 30), "#2e1245")
            .oval((22 - stride, 23, 33 - stride, 30), "#2e1245")
            .slab((0, 0, 36, 26), "#8d3fd1", "#2e1245", 12)
            .eye(11, 11)
            .eye(24, 11)
            .sprite()
            for stride in (0, 3)
        ]
        player = Sketch(BODY, 44).oval((3, 37, 16, 44), "#4a1410").oval((17, 37, 31, 44), "#4a1410")
        player.slab((1, 0, 31, 40), "#f0452e", "#4a1410", 13).slab((10, 8, 30, 22), "#ffe2bd", radius=6)
        player.oval((17, 11, 20, 18), "#4a1410").oval((24, 11, 27, 18), "#4a1410")
        self.player = [player.sprite(), player.sprite(mirrored=True)]


_art = cache(_Art)


def _hills(picture: Picture, level: int, swing: int, count: int, slopes: Picture) -> None:
    along = np.arange(WIDTH) * 2 * np.pi / WIDTH
    ridge = level + swing * (np.sin(along * count) + 0.35 * np.sin(along * (2 * count + 1)))
    below = np.arange(HEIGHT)[:, None] > ridge
    picture[below] = slopes[below]
