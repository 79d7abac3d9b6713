import math
import re
from functools import partial

from tests.support.fake import play
from tests.support.fake.yard import RED, Sprite, Yard

LIVE = {"yard": "live"}
FOLLOW = "follow the red thing"
NEAR = 48
"""Twice the player's size."""


def ball():
    return Sprite(RED, 200, 100, 1.2, 0.6)


def steer(*steps, start=None, screens=None, sprites=None, at=None, yard=None, **options):
    """`at` gives what happens at which second: the name of a screen, or a function of the game."""

    def begin(game):
        for seconds, happening in (at or {}).items() if len(game.shown) == 1 else ():
            game.later(seconds, partial(_happen, happening))

    screens = {"start": LIVE | (start or {}) | {"shown": begin}, "live": LIVE} | (screens or {})
    game = partial(Yard, screens, sprites=[ball()] if sprites is None else sprites, **yard or {})
    return play(game, steps=list(steps) or None, **options)


def _happen(happening, game):
    game.go(happening) if isinstance(happening, str) else happening(game)


def verdicts(run):
    return [(event["verdict"], event["reason"]) for event in run.events("verdict")]


def gap(run, place):
    """From the player to a point, or to the sprite with that number, as the last step ended."""
    end = next(m for m in reversed(run.game.moments) if m.time <= run.events("verdict")[-1]["time"])
    return math.dist(end.player, end.sprites[place] if isinstance(place, int) else place)


def listed(reason):
    return re.findall(r"'(the [\w ]+ thing)'", reason)
