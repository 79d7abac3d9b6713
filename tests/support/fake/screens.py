"""Draws a scripted screen. Each label is a patch of noise that depends only on its text.

A screen is a dict, or a function that gives one:

    title, note   plain text at the top and at the bottom
    buttons       each label, and where it leads. "Caption|Label" is a row, and "|Label" an entry of its
                  list. "[ ] Label" and "[x] Label" are checkboxes, of which only the box takes a click.
    keys          each key, and where it leads
    delay         the seconds that the game takes to react on this screen
    after         [seconds, where it leads]: the screen goes by itself
    shown         a function that is called with the game whenever the screen comes up
    ends          "closed" or "crashed": the game's window goes
    pixels        boxes, each with the colour that it is filled with, for sensors

Where something leads is the name of a screen, "" for nowhere, or a function of the game that gives either.
"""

import zlib
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation
from agentd.perception.scenes import classify

WIDTH, HEIGHT = 480, 360
LINE, LETTER = 10, 4
_TOP, _PITCH = 70, 35


@dataclass(frozen=True)
class Picture:
    seen: Observation
    controls: dict[str, Box]
    """Where each of the screen's `buttons` takes a click."""


def row_of(number):
    """The whole width of the button with this place on its screen, counted from 0."""
    return Box(0, _TOP + _PITCH * number - LINE, WIDTH, _TOP + _PITCH * number + 2 * LINE)


@cache
def lettering(text):
    shape = LINE, max(LINE, LETTER * len(text)), 1
    return (
        (np.random.default_rng(zlib.crc32(text.encode())).integers(2, size=shape) * 200 + 40)
        .astype(np.uint8)
        .repeat(3, 2)
    )


def draw(screen, covered=()):
    """What lies under a covering window is black, and cannot be read."""
    marks, controls = _lay_out(screen)
    pixels = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    pixels[:] = np.linspace(50, 150, HEIGHT, dtype=np.uint8)[:, None, None]
    for box, colour in screen.get("pixels", {}).items():
        Box(*box).crop(pixels)[:] = colour
    for mark in marks:
        place = mark.box.crop(pixels)
        place[:] = lettering(mark.text or mark.state[:2])[:, : place.shape[1]]
    for box in covered:
        box.crop(pixels)[:] = 0
    frame = Frame(pixels, Box.of(pixels), Point(0, 0), covered=tuple(covered))
    visible = [mark for mark in marks if not any(box.intersect(mark.box).area for box in covered)]
    numbered = tuple(replace(mark, id=number) for number, mark in enumerate(visible, 1))
    return Picture(Observation(frame, numbered, classify(frame, numbered, [])), controls)


def _lay_out(screen):
    marks, controls = [], {}
    for part, y in (("title", 25), ("note", HEIGHT - 35)):
        marks += [_mark(screen[part], y)] if part in screen else []
    for row, name in enumerate(screen.get("buttons", {})):
        y, (caption, _, label) = _TOP + _PITCH * row, name.rpartition("|")
        if name.startswith(("[ ] ", "[x] ")):
            state = "on" if name[1] == "x" else "off"
            control = _mark("", y, 180, Kind.CHECKBOX, state=state)
            marks.append(_mark(name[4:], y, 196, Kind.CHECKBOX, state=state, control=control.box))
        else:
            control = _mark(label, y, 250 if "|" in name else None, Kind.BUTTON)
            marks += [_mark(caption, y, 15)] if caption else []
        marks.append(control)
        controls[name] = control.box
    return marks, controls


def _mark(text, y, x=None, kind=Kind.TEXT, **more):
    width = max(LINE, LETTER * len(text))
    x = max(0, (WIDTH - width) // 2) if x is None else x
    return Mark(0, Box(x, y, min(x + width, WIDTH), y + LINE), text, kind, **more)
