"""What lies behind an interface, and must get no box: terrain, tiles, skies and clutter."""

from random import choice, randint, random, uniform

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from training.glyphs import Art
from training.paint import colour, log_uniform, noise, shade


def scenery(art: Art, width: int, height: int) -> Image.Image:
    image = _ground(width, height)
    for layer in (_tiles, _shapes, _ledges):
        if random() < 0.4:
            layer(image)
    if random() < 0.65:
        _clutter(art, image)
    if random() < 0.5:
        grain = cv2.convertScaleAbs(noise(width, height), alpha=uniform(4, 25), beta=uniform(70, 135))
        image = Image.fromarray(cv2.multiply(np.asarray(image), cv2.merge([grain] * 3), scale=1 / 128))
    return image.filter(ImageFilter.BoxBlur(uniform(0.5, 2))) if random() < 0.15 else image


def _ground(width: int, height: int) -> Image.Image:
    light = uniform(0.05, 0.75)
    stops = np.array([colour(min(1, light * uniform(0.4, 1.5))) for _ in range(randint(2, 6))])
    steps = np.linspace(0, len(stops) - 1, 256)
    steps = steps.round() if random() < 0.35 else steps
    palette = np.stack([np.interp(steps, range(len(stops)), part) for part in stops.T], 1).astype(np.uint8)
    level = noise(width, height) * choice((0, 10, 40, 60)) + np.linspace(90, 170, height)[:, None]
    image = Image.fromarray(level.clip(0, 255).astype(np.uint8))
    image.putpalette(palette.tobytes())
    return image.convert("RGB")


def _tiles(image: Image.Image) -> None:
    """Bricks, boards and isometric fields."""
    pen, base = ImageDraw.Draw(image, "RGBA"), colour(uniform(0.15, 0.7))
    wide = log_uniform(16, 90)
    tall, slanted, staggered = wide // choice((1, 2)), random() < 0.55, random() < 0.6
    line, alpha = choice((None, shade(base, -40), shade(base, 40))), randint(60, 255)
    step = tall // 2 if slanted else tall
    for row, y in enumerate(range(choice((-tall, randint(0, image.height))), image.height, step)):
        for x in range(-wide + row % 2 * (slanted or staggered) * wide // 2, image.width, wide):
            corners = (
                (x, y + tall / 2, x + wide / 2, y, x + wide, y + tall / 2, x + wide / 2, y + tall)
                if slanted
                else (x, y, x + wide, y, x + wide, y + tall, x, y + tall)
            )
            pen.polygon(corners, (*shade(base, uniform(-18, 18)), alpha), line)


def _shapes(image: Image.Image) -> None:
    pen, tones = ImageDraw.Draw(image), [colour() for _ in range(3)]
    for _ in range(randint(3, 30)):
        x, y, reach = randint(0, image.width), randint(0, image.height), log_uniform(8, 160)
        points = [(x + randint(-reach, reach), y + randint(-reach, reach)) for _ in range(randint(3, 5))]
        tone, pick = shade(choice(tones), uniform(-30, 30)), random()
        if pick < 0.4:
            pen.polygon(points, tone, choice((None, (0, 0, 0))))
        elif pick < 0.75:
            pen.line(points, tone, log_uniform(1, 8))
        else:
            pen.ellipse((x, y, x + reach * uniform(0.2, 1.6), y + reach * uniform(0.2, 1)), tone)


def _ledges(image: Image.Image) -> None:
    """Platforms, planks and walls, whose level edges are much like a panel's."""
    pen, base = ImageDraw.Draw(image, "RGBA"), colour()
    for _ in range(randint(1, 8)):
        x, y = randint(-60, image.width), randint(0, image.height)
        wide, tall = log_uniform(30, 400), log_uniform(3, 120)
        slab = _ground(wide, tall).point(lambda level: level // 2 + base[0] // 2)
        image.paste(slab, (x, y))
        edge = [(x + step, y + randint(-1, 1)) for step in range(0, wide, 9)]
        pen.line(edge, (*shade(base, choice((-90, 90))), randint(100, 255)), log_uniform(1, 7))


def _clutter(art: Art, image: Image.Image) -> None:
    """Woods and towns: a few sprites many times over, in the light of the ground."""
    tone = image.resize((1, 1), Image.Resampling.NEAREST).getpixel((0, 0))
    for _ in range(randint(1, 7)):
        sprite = art.sprite(log_uniform(10, 130))
        alpha = sprite.getchannel("A")
        sprite = Image.blend(sprite.convert("RGB"), Image.new("RGB", sprite.size, tone), uniform(0.15, 0.6))
        x, y, spread = randint(0, image.width), randint(0, image.height), sprite.width * randint(1, 5)
        for _ in range(log_uniform(3, 50 if sprite.width < 50 else 5)):
            image.paste(sprite, (x + randint(-spread, spread), y + randint(-spread, spread)), alpha)
