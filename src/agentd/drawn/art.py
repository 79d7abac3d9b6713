"""Icons, things and scenery, made of polygons in a unit square."""

import math

import cv2
import numpy as np
from PIL import Image

from agentd.drawn.canvas import Canvas, Colour, tint
from agentd.perception.geometry import Box

Outline = list[tuple[float, float]]
COLOURS: dict[str, Colour] = {
    "red": (215, 40, 35),
    "blue": (40, 85, 230),
    "yellow": (245, 215, 40),
    "purple": (150, 50, 200),
    "white": (245, 245, 245),
}
WOOD, STONE, DARK, LEAF = (120, 80, 45), (165, 160, 150), (30, 25, 25), (30, 85, 45)
ICONS = ("pause", "play", "settings gear", "home", "sound", "zoom", "star", "plus")
THINGS = ("house", "flag", "tower", "truck", "tent")


def _outline(*values: float) -> Outline:
    return list(zip(values[::2], values[1::2], strict=True))


def _block(x0: float, y0: float, x1: float, y1: float) -> Outline:
    return _outline(x0, y0, x1, y0, x1, y1, x0, y1)


def _round(x: float, y: float, *radii: float, repeat: int = 24) -> Outline:
    """A circle, or with several radii a star or a gear."""
    turn = math.tau / (len(radii) * repeat)
    return [(x + r * math.sin(i * turn), y - r * math.cos(i * turn)) for i, r in enumerate(radii * repeat)]


def _paint(canvas: Canvas, box: Box, outline: Outline, colour: Colour, edge: Colour | None = None) -> None:
    points = [(box.x0 + x * (box.width - 1), box.y0 + y * (box.height - 1)) for x, y in outline]
    canvas.pen.polygon(points, colour, edge)


def icon(canvas: Canvas, box: Box, name: str) -> Box:
    solids = {
        "pause": [_block(0.15, 0.05, 0.4, 0.95), _block(0.6, 0.05, 0.85, 0.95)],
        "play": [_outline(0.15, 0, 0.95, 0.5, 0.15, 1)],
        "settings gear": [_round(0.5, 0.5, 0.52, 0.52, 0.36, 0.36, repeat=8)],
        "home": [_outline(0.5, 0, 1, 0.5, 0, 0.5), _block(0.17, 0.5, 0.83, 1)],
        "sound": [_outline(0, 0.3, 0.3, 0.3, 0.65, 0, 0.65, 1, 0.3, 0.7, 0, 0.7), _block(0.8, 0.3, 0.9, 0.7)],
        "zoom": [_round(0.38, 0.38, 0.38), _outline(0.55, 0.68, 0.68, 0.55, 1, 0.87, 0.87, 1)],
        "star": [_round(0.5, 0.55, 0.55, 0.22, repeat=5)],
        "plus": [_block(0.4, 0, 0.6, 1), _block(0, 0.4, 1, 0.6)],
        "close": [_outline(0, 0.1, 0.1, 0, 1, 0.9, 0.9, 1), _outline(0.9, 0, 1, 0.1, 0.1, 1, 0, 0.9)],
        "tick": [_outline(-0.1, 0.5, 0.35, 1, 1.1, 0.1, 0.9, -0.05, 0.35, 0.65, 0.1, 0.35)],
    }
    holes = {
        "settings gear": _round(0.5, 0.5, 0.16),
        "zoom": _round(0.38, 0.38, 0.25),
        "home": _block(0.4, 0.65, 0.6, 1),
    }
    inner = canvas.panel(box, canvas.fill, 255).grow(-box.width // 5 - 1)
    for outline in solids[name]:
        _paint(canvas, inner, outline, canvas.ink)
    if name in holes:
        _paint(canvas, inner, holes[name], canvas.fill)
    return box


def thing(canvas: Canvas, box: Box, name: str, colour: Colour) -> Box:
    door = (_block(0.4, 0.68, 0.6, 1), DARK)
    parts = {
        "house": [(_block(0.1, 0.45, 0.9, 1), colour), (_outline(0.5, 0, 1, 0.45, 0, 0.45), WOOD), door],
        "flag": [
            (_block(0.1, 0, 0.2, 1), WOOD),
            (_outline(0.2, 0, 1, 0, 0.8, 0.3, 1, 0.6, 0.2, 0.6), colour),
        ],
        "tower": [
            *((_block(x, 0, x + 0.16, 0.2), colour) for x in (0.15, 0.42, 0.69)),
            *((_block(0.15, 0.15, 0.85, 0.32), colour), (_block(0.25, 0.32, 0.75, 1), colour), door),
        ],
        "truck": [
            (_outline(0, 0.15, 0.65, 0.15, 0.65, 0.35, 0.88, 0.35, 1, 0.6, 1, 0.85, 0, 0.85), colour),
            (_block(0.7, 0.42, 0.86, 0.58), STONE),
            *((_round(x, 0.86, 0.14), DARK) for x in (0.22, 0.78)),
        ],
        "tent": [(_outline(0.5, 0, 1, 1, 0, 1), colour), (_outline(0.5, 0.5, 0.65, 1, 0.35, 1), DARK)],
        "tree": [(_block(0.42, 0.7, 0.58, 1), WOOD), (_outline(0.5, 0, 0.9, 0.75, 0.1, 0.75), colour)],
    }
    for outline, fill in parts[name]:
        _paint(canvas, box, outline, fill, DARK)
    return box


def skyline(canvas: Canvas) -> None:
    """Ranges of hills under a sky, as behind a title."""
    luck, hue = canvas.luck, canvas.luck.random()
    width, height = canvas.image.size
    for y in range(height):
        canvas.pen.line((0, y, width, y), tint(hue + 0.15 * y / height, 0.6, 0.2 + 0.55 * y / height))
    for _ in range(70):
        canvas.pen.point((luck.randrange(width), luck.randrange(height // 2)), (255, 255, 255, 200))
    for depth in range(4):
        ridge = [(step / 14, 0.45 + 0.13 * depth + luck.uniform(-0.08, 0.08)) for step in range(15)]
        _paint(canvas, canvas.bounds, [*ridge, (1, 1), (0, 1)], tint(hue + 0.05, 0.5, 0.42 - 0.08 * depth))


def terrain(canvas: Canvas) -> None:
    """Grass, sand and water from above, with woods."""
    luck = canvas.luck
    noise = np.random.default_rng(luck.getrandbits(32))
    heights = cv2.resize(noise.random((6, 9)), canvas.image.size, interpolation=cv2.INTER_CUBIC)
    grounds = np.array(
        [(60, 115, 140), (185, 170, 120), tint(luck.uniform(0.2, 0.33), 0.55, 0.55), (85, 110, 65)]
    )
    grain = cv2.resize(noise.normal(0, 6, (180, 320)), canvas.image.size, interpolation=cv2.INTER_NEAREST)
    pixels = grounds[np.digitize(heights, (0.14, 0.24, 0.75))] + grain[..., None]
    canvas.image.paste(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))
    for _ in range(60):
        x, y = luck.randrange(canvas.image.width), luck.randrange(canvas.image.height)
        if heights[y, x] > 0.5:
            thing(canvas, canvas.around(x, y, 24, 32), "tree", LEAF)
