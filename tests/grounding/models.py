"""Test models that answer from the very question they are sent."""

import re

import cv2
import numpy as np

from agentd.inference.model import Answer
from agentd.inference.presets import Coordinates, load_preset
from agentd.perception.geometry import Box

MAGENTA = (255, 0, 255)


class Abstainer:
    """Leaves every choice to the ranking."""

    def __init__(self, **settings):
        self.preset = load_preset("tiny").model_copy(
            update={"preference": {"marks": 0.8, "direct": 0, "grid": 0, "refine": 0}, "grid": "cells"}
            | settings
        )
        self.questions = []

    @property
    def calls(self):
        return len(self.questions)

    def ask(self, question):
        self.questions.append(question)
        return Answer(self.answer(question), 1.0, (0.0,) * len(question.options))

    def answer(self, question):
        return "none"

    def cancel(self):
        """Its answers take no time."""


class Spotter(Abstainer):
    """Whatever it is asked for, it answers where the picture is magenta."""

    def __init__(self, scale=1000, order="xy", **settings):
        super().__init__(
            **{"coordinates": Coordinates(scale=scale, order=order), "preference": {}} | settings
        )

    def answer(self, question):
        if question.image is None:
            return "none"
        side = self.preset.image_size
        seen = cv2.resize(question.image, (side, side), interpolation=cv2.INTER_AREA)
        ys, xs = np.nonzero(_is(seen, MAGENTA))
        if not len(xs):
            return "none"
        if "number ::=" in question.grammar:
            return self._coordinates(xs.mean(), ys.mean())
        return _cell(seen, xs.mean(), ys.mean(), question.grammar)

    def _coordinates(self, x, y):
        convention, side = self.preset.coordinates, self.preset.image_size
        values = (x, y) if convention.order == "xy" else (y, x)
        if convention.scale == "pixels":
            return "({:.0f}, {:.0f})".format(*values)
        form = "({:.3f}, {:.3f})" if convention.scale == 1 else "({:.0f}, {:.0f})"
        return form.format(*((value + 0.5) / side * convention.scale for value in values))


def _is(image, colour):
    return np.abs(image.astype(int) - colour).max(axis=2) < 90


def _cell(seen, x, y, grammar):
    """Follows the drawn lines to the cell's corner, and reads the name that is written there."""
    lines = _is(seen, (0, 255, 255))
    left = max(column for column in np.flatnonzero(lines.mean(axis=0) > 0.9) if column <= x)
    top = max(row for row in np.flatnonzero(lines.mean(axis=1) > 0.9) if row <= y)
    corner = Box(left + 1, top + 1, left + 40, top + 20).crop(seen).min(axis=2) > 127

    def mismatch(name):
        written = np.zeros(corner.shape, np.uint8)
        height = cv2.getTextSize(name, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0][1]
        cv2.putText(written, name, (1, 1 + height), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255, 1, cv2.LINE_AA)
        return np.count_nonzero(corner != (written > 127))

    name = min(re.findall(r'"(\w+)"', grammar), key=mismatch)
    return name if mismatch(name) < 4 else "none"
