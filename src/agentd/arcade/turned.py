"""Any game on its side and in other colours, to show that steering assumes neither."""

import cv2
import numpy as np

from agentd.arcade.game import ArcadeGame, Picture, Pointer

# An arrow still moves things the way that it points on the screen.
_IN_THE_GAME = {"right": "up", "down": "right", "left": "down", "up": "left"}


class Turned:
    """A quarter turn clockwise. Light becomes dark, and red and blue change places."""

    def __init__(self, game: ArcadeGame) -> None:
        self._game = game
        self._height = game.draw().shape[0]

    def step(self, keys: frozenset[str], pointer: Pointer = None) -> None:
        inner = pointer and (pointer[1], self._height - 1 - pointer[0])
        self._game.step(frozenset(_IN_THE_GAME.get(key, key) for key in keys), inner)

    def draw(self) -> Picture:
        picture = cv2.rotate(self._game.draw(), cv2.ROTATE_90_CLOCKWISE)
        return np.asarray(cv2.bitwise_not(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)), np.uint8)

    def tally(self) -> dict[str, float]:
        return self._game.tally()
