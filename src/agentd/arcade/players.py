"""Play without looking, for comparison."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice, repeat

from agentd.arcade.game import STEPS_A_SECOND, ArcadeGame


def random_keys(seed: int) -> Iterator[frozenset[str]]:
    """Any of a joystick's 18 positions, each kept for 0.1 to 0.5 s, so that it gets somewhere."""
    chance = random.Random(seed)
    while True:
        keys = {chance.choice(way) for way in (("", "left", "right"), ("", "up", "down"), ("", "space"))}
        yield from repeat(frozenset(keys - {""}), chance.randint(6, 30))


def play(game: ArcadeGame, keys: Iterable[frozenset[str]], seconds: float) -> dict[str, float]:
    """As fast as the simulation goes, with no window."""
    for held in islice(keys, round(seconds * STEPS_A_SECOND)):
        game.step(held)
    return game.tally()
