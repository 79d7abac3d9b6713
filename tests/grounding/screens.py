"""Observations made of marks alone."""

import numpy as np

from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene

LINE = 20
LETTER = 8

Item = tuple[str, int, int] | tuple[str, int, int, Kind]


def screen(*items: Item, popups: tuple[Box, ...] = ()) -> Observation:
    """Each item is a text and its top left corner. Marks are numbered from 1."""
    marks = []
    for number, (text, x, y, *kind) in enumerate(items, 1):
        box = Box(x, y, x + max(LINE, LETTER * len(text)), y + LINE)
        marks.append(Mark(number, box, text, kind[0] if kind else Kind.TEXT if text else Kind.ICON))
    pixels = np.zeros((720, 1280, 3), np.uint8)
    return Observation(Frame(pixels, Box.of(pixels), Point(0, 0), popups=popups), tuple(marks), Scene.MENU)


def menu(*labels: str) -> Observation:
    return screen(*((label, 500, 50 + 45 * row, Kind.BUTTON) for row, label in enumerate(labels)))
