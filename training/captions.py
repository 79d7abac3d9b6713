"""Screens for the spotter: interfaces and bare scenery, with a mask of where their text is."""

import string
from pathlib import Path
from random import choice, choices, randint, random, uniform
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageOps, ImageStat

from agentd.perception.text.spotter import STRIDE
from training.glyphs import Art
from training.paint import Colour, Plate, against, colour, lettering, log_uniform, noise, phrase, shade
from training.scenery import scenery
from training.screens import HEIGHT, WIDTH, screen
from training.targets import HEIGHT as VIEW_HEIGHT
from training.targets import WIDTH as VIEW_WIDTH

_CYRILLIC = "абвгдежзиклмнопрстуфхцчшыэюяБГДЖЛПФЯ"
_JAPANESE = "あかさたなはまやらわゲームスタート設定終了開始続音楽戻勝利攻撃地図選択確認"
_Array = NDArray[Any]


def captioned(art: Art) -> tuple[_Array, _Array]:
    """The screen in BGR, and its mask."""
    if random() < 0.4:
        image, controls = screen(art, with_text=True)
        boxes = [control.box for control in controls if control.kind == "text"]
    else:
        image, boxes = _fine_scenery(art), []
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for x0, y0, x1, y1 in boxes:
        mask[y0:y1, x0:x1] = 255
    for _ in range(choice((0, 1, 2, 4, 7))):
        _caption(art, image, mask)
    return np.asarray(image)[..., ::-1], mask


def view(screens: _Array, masks: _Array, chance: np.random.Generator) -> tuple[_Array, _Array]:
    """From a patchwork of four screens: a part with other edges, and the share of each cell that is text."""
    zoom = 1 if chance.random() < 0.7 else chance.uniform(0.8, 2)
    width, height = round(VIEW_WIDTH / zoom), round(VIEW_HEIGHT / zoom)
    x, y = chance.integers((2 * WIDTH - width + 1, 2 * HEIGHT - height + 1))
    image, mask = (
        cv2.vconcat([cv2.hconcat(list(four[:2])), cv2.hconcat(list(four[2:]))])[y : y + height, x : x + width]
        for four in (screens, masks)
    )
    method = cv2.INTER_NEAREST if zoom > 1 and chance.random() < 0.4 else cv2.INTER_LINEAR
    cells = cv2.resize(mask, (VIEW_WIDTH // STRIDE, VIEW_HEIGHT // STRIDE), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (VIEW_WIDTH, VIEW_HEIGHT), interpolation=method), cells / np.float32(255)


def _caption(art: Art, image: Image.Image, mask: _Array) -> None:
    font = art.font()
    size = choice((log_uniform(8, 13), log_uniform(9, 30), log_uniform(14, 130)))
    ink = lettering(_words(font), font, size, crisp=random() < (0.5 if size < 14 else 0.1))
    if size > 20 and random() < 0.3:
        slant = (1, uniform(-0.1, 0.3), 0, uniform(-0.06, 0.06), 1, 0)
        ink = ImageOps.expand(ink, size // 4).transform(ink.size, Image.Transform.AFFINE, slant)
    ink = ImageOps.expand(ink, rim := choice((1, 1, max(1, size // 14))))
    x, y = randint(-10, max(0, WIDTH - ink.width)), randint(0, max(0, HEIGHT - ink.height))
    around = (max(0, x - 4), max(0, y - 3), min(WIDTH, x + ink.width + 4), min(HEIGHT, y + ink.height + 3))
    if min(ink.size) < 5 or around[2] < 8 or mask[around[1] : around[3], around[0] : around[2]].any():
        return
    if random() < 0.4:
        plate = Plate(colour(), colour()).draw(ink.width + 2 * randint(0, 4), ink.height + 2 * randint(0, 3))
        image.paste(plate, (x - (plate.width - ink.width) // 2, y - (plate.height - ink.height) // 2), plate)
    red, green, blue = (int(part) for part in ImageStat.Stat(image.crop(around)).mean)
    tone, pick = against((red, green, blue), choice((35, 70, 90))), random()
    if random() < 0.3:
        tone = _in_another_hue((red, green, blue))
    if pick < 0.35:
        tone = choice((tone, colour()))
        image.paste(against(tone, 100), (x, y), ink.filter(ImageFilter.MaxFilter(2 * rim + 1)))
    elif pick < 0.55:
        image.paste(against(tone, 100), (x + rim, y + rim), ink)
    fill = Plate(tone, tone, "flat", 0, opacity=255, slope=choice((0, 0, uniform(-120, 120)))).draw(*ink.size)
    image.paste(fill, (x, y), ink)
    x0, y0, x1, y1 = ink.getbbox() or (0, 0, 0, 0)
    mask[y + y0 : y + y1, max(0, x + x0) : max(0, x + x1)] = 255


def _in_another_hue(base: Colour) -> Colour:
    """As warnings and prices are: red on green shows well, though neither is the lighter."""
    while True:
        other = colour(uniform(0.3, 0.7), uniform(0.6, 1))
        if max(abs(own - its) for own, its in zip(other, base, strict=True)) >= 100:
            return other


def _words(font: Path) -> str:
    letters = {"DotGothic": _JAPANESE, "DejaVu": _CYRILLIC, "Liberation": _CYRILLIC}
    foreign = next((chars for name, chars in letters.items() if name in font.name), "")
    pick = random()
    if foreign and pick < 0.5:
        return "".join(choices(foreign, k=randint(2, 9)))
    if pick < 0.2:
        return str(log_uniform(1, choice((9, 99999))))
    text = (
        phrase(4) if pick < 0.7 else "".join(choices(string.ascii_letters + "  ", k=randint(2, 14))).title()
    )
    text = text.upper() if random() < 0.25 else text
    return " ".join(text) if random() < 0.04 else text


def _fine_scenery(art: Art) -> Image.Image:
    """Small, sharp and regular detail, which is what passes for text."""
    shrink = choice((1, 1, 2))
    image = scenery(art, shrink * WIDTH, shrink * HEIGHT).resize((WIDTH, HEIGHT), Image.Resampling.NEAREST)
    for layer in (_speckles, _buildings, _fences, _trees):
        if random() < 0.45:
            layer(image)
    return image


def _speckles(image: Image.Image) -> None:
    for _ in range(randint(1, 3)):
        grain = np.random.default_rng(randint(0, 2**30)).random((HEIGHT, WIDTH), np.float32)
        spots = grain < uniform(0.05, 0.3) * (noise(WIDTH, HEIGHT) + 0.5)
        image.paste(colour(), (0, 0), Image.fromarray(spots.astype(np.uint8) * randint(60, 255)))


def _buildings(image: Image.Image) -> None:
    """Slanted or square walls, with rows of windows."""
    pen, lean = ImageDraw.Draw(image), choice((0, 0.5, 0.5))
    for _ in range(log_uniform(3, 90)):
        x, y, wall, pane = randint(0, WIDTH), randint(0, HEIGHT), colour(), colour()
        wide, tall, step, side = log_uniform(6, 40), log_uniform(5, 60), randint(3, 9), randint(0, 3)
        rise = wide * lean
        roof = (x, y, x + wide, y - rise, x, y - max(2 * rise, 6), x - wide, y - rise)
        pen.polygon(roof, colour(), choice((None, pane)))
        for way in (-1, 1):
            end = x + way * wide
            pen.polygon((x, y, end, y - rise, end, y - rise + tall, x, y + tall), shade(wall, 25 * way))
            for across in range(2, wide - 1, step):
                for down in range(2, tall - 3, step + 1):
                    left, top = x + way * across, y + down - across * lean
                    pen.rectangle((left, top, left + side, top + side + 1), shade(pane, uniform(-30, 30)))


def _fences(image: Image.Image) -> None:
    """Also rails, ladders, grass and icicles."""
    pen = ImageDraw.Draw(image)
    for _ in range(randint(1, 12)):
        x, y, tone, slope = randint(-20, WIDTH), randint(0, HEIGHT), colour(), choice((0, 0, 0.5, -0.5))
        length, tall, step, wild = log_uniform(20, 300), log_uniform(3, 30), log_uniform(2, 16), random() ** 3
        for along in range(0, length, step):
            top = x + along + uniform(-tall, tall) * wild, y + along * slope - tall * (1 - wild * random())
            pen.line((x + along, y + along * slope, *top), tone, 1 + step // 6)
        for lift in choice(((), (0,), (1, tall - 1))):
            pen.line((x, y - lift, x + length, y - lift + length * slope), shade(tone, 40))


def _trees(image: Image.Image) -> None:
    """Also rocks and crowds: lumps of light and dark dabs."""
    pen, tone, size = ImageDraw.Draw(image), colour(), log_uniform(3, 22)
    for _ in range(log_uniform(5, 120)):
        x, y = randint(0, WIDTH), randint(0, HEIGHT)
        pen.line((x, y, x, y + 2 * size), shade(tone, -70), 1 + size // 8)
        for _ in range(25):
            left, top, dab = (
                x + uniform(-size, size) * 0.7,
                y + uniform(-size, size),
                size * uniform(0.1, 0.4),
            )
            pen.ellipse((left, top, left + dab, top + dab), shade(tone, uniform(-70, 70)))
