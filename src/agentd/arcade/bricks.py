"""Keep a ball in play with a paddle, by Left and Right or by the pointer. Space serves."""

import cmath
import random
from functools import cache

from agentd.arcade.game import Picture, Pointer, axis
from agentd.arcade.paint import Sketch, clouds, shaded, write

WIDTH, HEIGHT = 640, 480
PADDLE, PADDLE_Y, PADDLE_SPEED = 84, 450, 8
BALL, BALL_SPEED = 6, 4.6  # its radius; pixels a step
_CEILING, _FIRST_ROW, _BRICK = 50, 2, (40, 20)
_COLOURS = ("#e5534b", "#ee8f3b", "#e6c845", "#58b85c", "#4a9be0")


class Bricks:
    def __init__(self, seed: int = 0) -> None:
        self._random = random.Random(seed)
        self.paddle = WIDTH / 2
        self.ball = complex(self.paddle, PADDLE_Y - 2 * BALL)
        self.velocity = 0j  # none while the ball waits on the paddle
        self._bricks: set[tuple[int, int]] = set()
        self._bonuses: list[complex] = []
        self._pointer: Pointer = None
        self._score = self._lost = 0
        self._lay_bricks()

    def step(self, keys: frozenset[str], pointer: Pointer = None) -> None:
        if pointer and self._pointer and pointer != self._pointer:
            self.paddle = pointer[0]
        self._pointer = pointer or self._pointer
        self.paddle += PADDLE_SPEED * axis(keys, "left", "right")
        self.paddle = min(max(self.paddle, PADDLE / 2), WIDTH - PADDLE / 2)
        if self.velocity:
            self._fly()
        else:
            self.ball = complex(self.paddle, PADDLE_Y - 2 * BALL)
            if "space" in keys:
                self._send_up(self._random.uniform(-0.7, 0.7))
        falling = [bonus + 2j for bonus in self._bonuses if bonus.imag < HEIGHT + 10]
        self._bonuses = [bonus for bonus in falling if not self._on_paddle(bonus)]
        self._score += 5 * (len(falling) - len(self._bonuses))

    def draw(self) -> Picture:
        art = _art()
        picture = art.wall.copy()
        for column, row in self._bricks:
            x, y = (column + 0.5) * _BRICK[0], _CEILING + (row + 0.5) * _BRICK[1]
            art.bricks[row - _FIRST_ROW].put(picture, x, y)
        for bonus in self._bonuses:
            art.bonus.put(picture, bonus.real, bonus.imag)
        art.paddle.put(picture, self.paddle, PADDLE_Y)
        art.ball.put(picture, self.ball.real, self.ball.imag)
        write(picture, f"Score {self._score}   Lost {self._lost}")
        return picture

    def tally(self) -> dict[str, float]:
        return {"score": self._score, "lost": self._lost}

    def _fly(self) -> None:
        for part in (self.velocity.real, self.velocity.imag * 1j):
            ahead = self.ball + part
            inside = BALL <= ahead.real <= WIDTH - BALL and ahead.imag >= _CEILING + BALL
            if inside and not self._breaks_brick(ahead):
                self.ball = ahead
            else:
                self.velocity -= 2 * part
        if self.velocity.imag > 0 and self._on_paddle(self.ball):
            self._send_up((self.ball.real - self.paddle) / PADDLE * 1.6 + self._random.uniform(-0.15, 0.15))
            self._lay_bricks()
        elif self.ball.imag > HEIGHT + BALL:
            self._lost += 1
            self.velocity = 0j

    def _breaks_brick(self, at: complex) -> bool:
        brick = (int(at.real // _BRICK[0]), int((at.imag - _CEILING) // _BRICK[1]))
        if brick not in self._bricks:
            return False
        self._bricks.remove(brick)
        self._score += 1
        if self._random.random() < 0.25:
            self._bonuses.append(at)
        return True

    def _on_paddle(self, at: complex) -> bool:
        return abs(at.real - self.paddle) <= PADDLE / 2 + BALL and -2 * BALL <= at.imag - PADDLE_Y <= 0

    def _send_up(self, slant: float) -> None:
        self.velocity = -1j * cmath.rect(BALL_SPEED, slant)

    def _lay_bricks(self) -> None:
        rows = range(_FIRST_ROW, _FIRST_ROW + len(_COLOURS))
        self._bricks = self._bricks or {(column, row) for column in range(1, 15) for row in rows}


class _Art:
    def __init__(self) -> None:
        grain = 0.7 * clouds(1, WIDTH, HEIGHT, 80) + 0.3 * clouds(2, WIDTH, HEIGHT, 4)
        self.wall = shaded(grain, "#1d2140", "#363466")
        self.wall[_CEILING - 3 : _CEILING] = 130
        self.bricks = [
            Sketch(*_BRICK).slab((1, 1, 39, 19), colour).slab((4, 3, 36, 5), "#ffffffc0", radius=1).sprite()
            for colour in _COLOURS
        ]
        paddle = Sketch(PADDLE, 14).slab((0, 0, PADDLE, 14), "#37d0d6", "#13707c", 7)
        self.paddle = paddle.slab((10, 3, PADDLE - 10, 5), "#c5fbff", radius=1).sprite()
        self.ball = Sketch(2 * BALL, 2 * BALL).oval((0, 0, 2 * BALL, 2 * BALL), "#ffffff").sprite()
        bonus = Sketch(24, 14).slab((0, 0, 24, 14), "#e055c8", "#7d2470", 6)
        self.bonus = bonus.shape((12, 3, 16, 7, 12, 11, 8, 7), "#ffd9f7").sprite()


_art = cache(_Art)
