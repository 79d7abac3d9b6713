"""Draws what stands in for recorded play, where there is none."""

import random
from pathlib import Path

import numpy as np
from PIL import Image

from agentd.bench.drawn.screens import ENTRIES, GOODS, ORDERS, TOWNS
from agentd.bench.speed.recordings import SIZES, PlayKind
from agentd.drawn import art
from agentd.drawn.canvas import Canvas

FRAMES = 30
_FRAMES_A_HOVER = 5
_FRAMES_A_PAGE = 15
_PACE = {PlayKind.STILL: 0, PlayKind.ANIMATED: 4, PlayKind.SCROLLING: 24}
"""How far the scenery moves in a frame."""


def draw_play(folder: Path, frames: int = FRAMES, sizes: dict[str, tuple[int, int]] = SIZES) -> Path:
    for label, size in sizes.items():
        for kind in PlayKind:
            (recording := folder / f"{kind}-drawn-{label}").mkdir(parents=True)
            scenery = _scenery(kind, size)
            for number in range(frames):
                _frame(kind, scenery, number).save(recording / f"{number:04}.png", compress_level=1)
    return folder


def _scenery(kind: PlayKind, size: tuple[int, int]) -> Image.Image:
    canvas = Canvas(size, random.Random(kind))
    (art.terrain if kind is PlayKind.SCROLLING else art.skyline)(canvas)
    for number, town in enumerate(TOWNS if kind is PlayKind.SCROLLING else ()):
        x, y = (number + 0.5) / len(TOWNS) * size[0], canvas.luck.uniform(0.2, 0.8) * size[1]
        canvas.text(canvas.around(x, y, 160, 30), town, 17, bare=True)
    return canvas.image


def _frame(kind: PlayKind, scenery: Image.Image, number: int) -> Image.Image:
    canvas = Canvas(scenery.size, random.Random(kind))
    canvas.image.paste(Image.fromarray(np.roll(np.asarray(scenery), -canvas.px(_PACE[kind] * number), 1)))
    bar = canvas.panel(canvas.bounds.part((0, 0.93, 1, 1)))
    for column, order in enumerate(ORDERS):
        canvas.text(bar.part((column / len(ORDERS), 0, (column + 1) / len(ORDERS), 1)), order, 14)
    if kind is not PlayKind.SCROLLING:
        entries = (list(ENTRIES), GOODS)[number // _FRAMES_A_PAGE % 2]
        panel = canvas.panel(canvas.bounds.part((0.35, 0.15, 0.65, 0.85)), opacity=200)
        for row, entry in enumerate(entries):
            room = panel.part((0.1, (row + 0.5) / 10, 0.9, (row + 1.3) / 10))
            is_hovered = row == number // _FRAMES_A_HOVER % len(entries)
            (canvas.button if is_hovered else canvas.text)(room, entry, 20)
    return canvas.image
