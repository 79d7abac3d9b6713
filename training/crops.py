"""Single controls, cut out as the product cuts them, for the network that names them."""

from collections.abc import Iterator
from random import choice, gauss, randint, random, uniform

import numpy as np

from agentd.perception.controls.symbols import NOTHING, cut_out
from agentd.perception.geometry import Box, Image
from training.art import FLAG, OTHER, SYMBOLS
from training.glyphs import Art
from training.paint import log_uniform
from training.scenery import scenery
from training.screens import themed
from training.widgets import Widgets

NAMES = (*SYMBOLS, FLAG, OTHER, "picture", "handle", "on", "off", NOTHING)
_COLUMNS, _ROWS = 4, 3


def crops(art: Art) -> Iterator[tuple[Image, int]]:
    """A dozen or so in one theme, in BGR, each with the index of its name."""
    tall = choice((log_uniform(11, 26), log_uniform(18, 40), log_uniform(20, 64)))
    wide = round(tall * choice((1, 1, 1, uniform(0.85, 1.5), uniform(1, 2.2))))
    gap = choice((0, 1, 4, 10))
    size = max(150, _COLUMNS * (wide + gap) + 16), _ROWS * (tall + gap) + 76
    kit = themed(art, scenery(art, *size))
    for row in range(_ROWS):
        for column in range(_COLUMNS):
            draw = kit.picture if random() < 0.012 else kit.icon
            draw(8 + column * (wide + gap), 8 + row * (tall + gap), wide, tall)
    _odd_one(kit, size[1] - 62)
    pixels = np.ascontiguousarray(np.asarray(kit.image)[..., ::-1])
    for control in kit.controls:
        if control.symbol:
            yield cut_out(pixels, _roughly(Box(*control.box))), NAMES.index(control.symbol)
    if random() < 0.3:
        world = np.asarray(scenery(art, 64, 64))
        yield cut_out(world, Box(8, 8, randint(20, 56), randint(20, 56))), NAMES.index(NOTHING)


def _odd_one(kit: Widgets, y: int) -> None:
    pick = random()
    if pick < 0.6:
        kit.write(kit.words(), kit.checkbox(8, y) + randint(4, 10), y, kit.row)
        kit.checkbox(100, y)
    elif pick < 0.75:
        kit.slider(8, y, 120)
    else:
        words = kit.words(3)
        kit.write(words, 8, y, kit.row)
        side = round(kit.size * uniform(1, 2))
        kit.note("", 8 + randint(0, max(0, min(100, words.width - side))), y, side, kit.row, NOTHING)


def _roughly(box: Box) -> Box:
    """As a detector would have it."""
    spread = 0.05 * min(box.width, box.height)
    grown = box.grow(round(gauss(0, spread)))
    return Box(*(side + round(gauss(0, spread)) for side in grown))
