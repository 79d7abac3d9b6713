"""Keep a bar on a fish. The bar sinks, and Up or Space lifts it."""

import math
import random
from functools import cached_property

import cv2
import numpy as np

from agentd.arcade.game import STEPS_A_SECOND, Picture, Pointer
from agentd.arcade.paint import Sketch, clouds, fade, shaded, write

WIDTH, HEIGHT = 640, 480
TOP, BOTTOM, BAR = 30, 450, 104
PULL, FASTEST = 0.16, 6.0  # of the bar: pixels a step, each step; pixels a step
_SWAY = 24


class Fishing:
    def __init__(self, seed: int = 0) -> None:
        self._random = random.Random(seed)
        self.bar, self.speed = BOTTOM - BAR / 2, 0.0
        self.fish = self._aim = (TOP + BOTTOM) / 2
        self._steps = self._on_target = self._next_dart = 0

    def step(self, keys: frozenset[str], pointer: Pointer = None) -> None:
        self.speed += -PULL if keys & {"up", "space"} else PULL
        self.speed = min(max(self.speed, -FASTEST), FASTEST)
        free = self.bar + self.speed
        self.bar = min(max(free, TOP + BAR / 2), BOTTOM - BAR / 2)
        if self.bar != free:
            self.speed *= -0.3
        if self._steps >= self._next_dart:
            self._next_dart += self._random.randint(50, 140)
            self._aim = self._random.uniform(
                max(TOP + 20, self.fish - 190), min(BOTTOM - 20, self.fish + 190)
            )
        self.fish += min(max((self._aim - self.fish) * 0.05, -3), 3)
        self._steps += 1
        self._on_target += abs(self.fish - self.bar) <= BAR / 2

    def draw(self) -> Picture:
        art, seconds = self._art, self._steps / STEPS_A_SECOND
        x, y = (round(_SWAY * (1 + math.sin(seconds * rate))) for rate in (0.6, 0.37))
        picture = np.asarray(cv2.add(art.water, art.light[y : y + HEIGHT, x : x + WIDTH]), np.uint8)
        art.track.put(picture, WIDTH / 2, (TOP + BOTTOM) / 2)
        art.bar.put(picture, WIDTH / 2, self.bar)
        art.fish[self._steps // 12 % 2].put(picture, WIDTH / 2, self.fish)
        write(picture, f"Score {self._on_target // STEPS_A_SECOND}")
        return picture

    def tally(self) -> dict[str, float]:
        return {"on_target": self._on_target / max(self._steps, 1)}

    @cached_property
    def _art(self) -> "_Art":
        return _Art()


class _Art:
    def __init__(self) -> None:
        self.water = _water()
        ripples = 1 - np.abs(clouds(1, WIDTH + 80, HEIGHT + 80, 40) * 2 - 1)
        self.light = shaded(ripples**5, "#000000", "#0e1618")
        high = BOTTOM - TOP + 16
        track = Sketch(80, high).slab((0, 0, 80, high), "#a9743f", "#5c3a1c", 14)
        self.track = track.slab((8, 8, 72, high - 8), "#08223cb0", radius=8).sprite()
        self.bar = Sketch(60, BAR).slab((0, 0, 60, BAR), "#6df05aa0", "#c4ffb0e0", 8).sprite()
        self.fish = [
            Sketch(44, 28)
            .shape((28, 14, 44, 4 + flap, 40, 14, 44, 24 - flap), "#f0561d")
            .shape((12, 6, 22, 0, 27, 8), "#f0561d")
            .oval((0, 4, 34, 25), "#ff8c26", "#a83a0c")
            .oval((16, 13, 25, 19), "#ffc266")
            .eye(9, 12, 3.2)
            .sprite()
            for flap in (0, 3)
        ]


def _water() -> Picture:
    water, chance = fade(WIDTH, HEIGHT, "#2f9fd0", "#0b3566"), random.Random(2)
    sand = shaded(clouds(3, WIDTH, HEIGHT, 4), "#8c8468", "#b5a77c")
    bed = np.arange(HEIGHT)[:, None] > HEIGHT - 44 + 10 * np.sin(np.arange(WIDTH) / 70)
    water[bed] = sand[bed]
    for x in range(15, WIDTH, 38):
        high, green = chance.randint(50, 170), chance.choice(("#17695c", "#1d7d62", "#145a58"))
        weed = Sketch(30, high)
        for y in range(0, high - 10, 5):
            bend = 15 + 7 * math.sin(y / 16 + x)
            weed.oval((bend - 2 - y / 45, y, bend + 2 + y / 45, y + 14), green)
        weed.sprite().put(water, x + chance.randint(-10, 10), HEIGHT - chance.randint(10, 26) - high / 2)
    return water
