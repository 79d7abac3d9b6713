"""The benchmark's menus: nine buttons that light up under the pointer, of which one leads on, at once."""

import random
from typing import NamedTuple

from agentd.perception.geometry import Box

SIZE = 1280, 720
SCREENS = 16
"""After the last comes the first again."""
_FIRST = (
    "Iron Silver Hidden Frozen Royal Broken Golden Quiet Wild Lucky Dusty Green Hollow Mighty Purple Secret"
)
_SECOND = ("Harbour", "Forest", "Castle", "Market", "Bridge", "Temple", "Valley", "Garden", "Desert", "Tower")


class Menu(NamedTuple):
    buttons: dict[str, Box]
    wanted: str


def menus() -> list[Menu]:
    """No label is on two of them, and the wanted button is never where the last one was."""
    luck = random.Random(1)
    names = [f"{first} {second}" for first in _FIRST.split() for second in _SECOND]
    luck.shuffle(names)
    boxes = [Box(0, 0, 300, 90).shift(130 + 360 * x, 150 + 160 * y) for y in range(3) for x in range(3)]
    dealt = [names[9 * number : 9 * number + 9] for number in range(SCREENS)]
    return [Menu(dict(zip(own, boxes, strict=True)), own[4 * n % 9]) for n, own in enumerate(dealt)]
