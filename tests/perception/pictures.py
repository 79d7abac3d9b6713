"""Draws the screens that the perception tests look at."""

import functools

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import Perceiver

DARK, GREY, WHITE = (40, 32, 28), (120, 110, 100), (245, 245, 245)
Colour = tuple[int, int, int]


def blank(width: int = 480, height: int = 270, colour: Colour = DARK) -> Image:
    return np.full((height, width, 3), colour, np.uint8)


def texture(width: int = 480, height: int = 270, seed: int = 0, grain: int = 6) -> Image:
    coarse = np.random.default_rng(seed).integers(20, 130, (height // grain, width // grain, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def write(image: Image, text: str, x: int, y: int, size: int = 18, colour: Colour = WHITE) -> Box:
    """Returns the box of the ink."""
    page = PIL.Image.fromarray(image)
    pen, font = PIL.ImageDraw.Draw(page), PIL.ImageFont.load_default(size)
    pen.text((x, y), text, colour, font)
    image[:] = np.asarray(page)
    return Box(*map(round, pen.textbbox((x, y), text, font)))


def panel(image: Image, box: Box, colour: Colour = GREY) -> Box:
    box.crop(image)[:] = (200, 200, 200)
    box.grow(-1).crop(image)[:] = colour
    return box


def button(image: Image, text: str, box: Box, size: int = 18) -> Box:
    panel(image, box)
    width = PIL.ImageFont.load_default(size).getlength(text)
    write(image, text, round(box.centre.x - width / 2), box.centre.y - round(0.62 * size), size)
    return box


def cross(image: Image, box: Box, thickness: int = 1) -> Box:
    cv2.line(image, (box.x0, box.y0), (box.x1 - 1, box.y1 - 1), WHITE, thickness)
    cv2.line(image, (box.x0, box.y1 - 1), (box.x1 - 1, box.y0), WHITE, thickness)
    return box


@functools.cache
def _loaded() -> Perceiver:
    return Perceiver()


def fresh_perceiver() -> Perceiver:
    """The networks load once for all tests."""
    _loaded().reset()
    return _loaded()


def look(image: Image) -> Observation:
    return fresh_perceiver().observe(Frame.of(image))


def texts(observation: Observation) -> list[str]:
    return [mark.text for mark in observation.labels]
