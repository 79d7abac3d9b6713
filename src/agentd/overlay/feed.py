"""Picks out what the overlay has not seen yet."""

from dataclasses import replace

import cv2
import numpy as np

from agentd.overlay.messages import Update, View
from agentd.perception.geometry import Box, Image
from agentd.perception.grids import shown_marks
from agentd.perception.observation import Frame, Mark, Observation
from agentd.run.narrator import reading_text
from agentd.run.status import Status


class Feed:
    def __init__(self) -> None:
        self.picture_width = 0
        self._status: Status | None = None
        self._view: View | None = None
        self._picture: Image | None = None
        self._shrunk: tuple[Image | None, int] = None, 0

    def news(self, status: Status, frame: Frame | None, observation: Observation | None) -> list[Update]:
        updates: list[Update] = []
        if (steady := _steady(status)) != self._status:
            self._status = steady
            updates.append(status)
        if frame is None:
            return updates
        if (view := _view_of(frame, observation, status)) != self._view:
            self._view = view
            updates.append(view)
        width = self.picture_width
        if width and (frame.pixels is not self._shrunk[0] or width != self._shrunk[1]):
            self._shrunk = frame.pixels, width
            picture = _shrink(frame.pixels, width)
            if self._picture is None or not np.array_equal(picture, self._picture):
                self._picture = picture
                updates.append(picture)
        return updates


def _steady(status: Status) -> Status:
    """The status without its ever-changing figures, so that those are sent only once a second."""
    return replace(status, seconds=int(status.seconds), tick_hz=0, timings={})


def _view_of(frame: Frame, observation: Observation | None, status: Status) -> View:
    extent = Box.of(frame.pixels).shift(*frame.origin)
    sensors = tuple(
        (f"{name} {reading_text(status.sensors.get(name))}", box) for name, box in status.sensor_areas.items()
    )
    return View(frame.window.shift(*frame.origin), extent, _marks_on(frame, observation), sensors)


def _marks_on(frame: Frame, observation: Observation | None) -> tuple[Mark, ...]:
    """The marks come from an older frame, on which a popup may have moved the window."""
    if observation is None:
        return ()
    now, then = frame.window, observation.frame.window
    if now == then:
        return shown_marks(observation)
    if (now.width, now.height) != (then.width, then.height):
        return ()
    dx, dy = now.x0 - then.x0, now.y0 - then.y0
    return tuple(replace(mark, box=mark.box.shift(dx, dy)) for mark in shown_marks(observation))


def _shrink(pixels: Image, width: int) -> Image:
    if width >= pixels.shape[1]:
        return pixels
    height = max(1, round(pixels.shape[0] * width / pixels.shape[1]))
    # Two steps keep small text legible, at a fraction of the cost of INTER_AREA.
    if pixels.shape[1] > 2 * width:
        pixels = np.asarray(cv2.resize(pixels, (2 * width, 2 * height)), np.uint8)
    return np.asarray(cv2.resize(pixels, (width, height)), np.uint8)
