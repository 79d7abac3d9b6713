"""An enlarged crop of a frame, read anew."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from agentd.grounding.ranking.tooltips import is_tooltip
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Mark, Observation

Read = Callable[[Frame], Observation]

SHARE = (0.45, 0.36)
"""Of the frame's width and height."""
LEAST_SIZE = (320, 200)
AIM = 0.42
"""Where the point of interest lies in the crop: off its centre, which a model that guesses would name."""
ZOOM = 2.0
LEAST_ZOOM = 1.25
LONGEST_SIDE = 1400
"""Of the enlarged crop. Reading takes time by the pixel."""
MARGIN = 8
EDGE = 2
SAME_PLACE = 0.5


class Closeup:
    def __init__(self, observation: Observation, around: Point | Box, read: Read, zoom: float = ZOOM) -> None:
        self.region = _region(observation, around if isinstance(around, Box) else Box(*around, *around))
        self._whole = observation
        zoom = max(LEAST_ZOOM, min(zoom, LONGEST_SIDE / max(self.region.width, self.region.height)))
        size = round(zoom * self.region.width), round(zoom * self.region.height)
        self._zoom = size[0] / self.region.width, size[1] / self.region.height
        crop = self.region.crop(observation.frame.pixels)
        self.pixels = np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_CUBIC), np.uint8)
        self._read = read

    @cached_property
    def alone(self) -> Observation:
        """The crop, in its own coordinates, without the marks that its edges cut."""
        frame, bounds = self._whole.frame, Box.of(self.pixels)
        popups = (self.to_crop(popup).intersect(bounds) for popup in frame.popups)
        crop = replace(Frame.of(self.pixels), time=frame.time, popups=tuple(p for p in popups if p.area))
        marks = tuple(mark for mark in self._read(crop).marks if not self._is_cut(self._box(mark.box)))
        return Observation(replace(crop, window=self.to_crop(frame.window)), marks, self._whole.scene)

    @cached_property
    def in_context(self) -> Observation:
        """The whole frame, with the crop's marks for the old ones: "the second Buy" needs the first."""
        # No reading of this frame shows a tooltip, so an icon that one has named stays too.
        kept = [mark for mark in self._whole.marks if self._is_cut(mark.box) or is_tooltip(mark)]
        first = 1 + max((mark.id for mark in self._whole.marks), default=0)
        new = [replace(m, id=first + n, box=self._box(m.box)) for n, m in enumerate(self.alone.marks)]
        new = [m for m in new if not any(k.text and m.box.share_inside(k.box) > SAME_PLACE for k in kept)]
        return replace(self._whole, marks=(*kept, *_in_old_outlines(new, self._whole.marks)))

    def to_frame(self, point: Point) -> Point:
        x, y = (int((value + 0.5) / zoom) for value, zoom in zip(point, self._zoom, strict=True))
        return Point(self.region.x0 + x, self.region.y0 + y)

    def to_crop(self, box: Box) -> Box:
        box = box.shift(-self.region.x0, -self.region.y0)
        return Box(*(round(value * zoom) for value, zoom in zip(box, self._zoom * 2, strict=True)))

    def _box(self, box: Box) -> Box:
        last = self.to_frame(Point(box.x1 - 1, box.y1 - 1))
        return Box(*self.to_frame(Point(box.x0, box.y0)), last.x + 1, last.y + 1)

    def _is_cut(self, box: Box) -> bool:
        """Half of "Save Game" would pass for "Save"."""
        return box.grow(EDGE).intersect(Box.of(self._whole.frame.pixels)).share_inside(self.region) < 1


def _region(observation: Observation, held: Box) -> Box:
    whole, around = Box.of(observation.frame.pixels), held.centre
    width = min(whole.width, max(LEAST_SIZE[0], round(SHARE[0] * whole.width)))
    height = min(whole.height, max(LEAST_SIZE[1], round(SHARE[1] * whole.height)))
    x = min(max(0, around.x - round(AIM * width)), whole.width - width)
    y = min(max(0, around.y - round(AIM * height)), whole.height - height)
    region = Box(x, y, x + width, y + height).union(held)
    for mark in observation.marks_at(around):
        region = region.union(mark.box.grow(MARGIN))
    return region.intersect(whole)


def _in_old_outlines(new: list[Mark], old: Sequence[Mark]) -> list[Mark]:
    """Enlarging helps with letters, but blurs the thin lines that tell a dropdown from its caption."""
    for button in (mark for mark in old if mark.is_outlined):
        inside = [mark for mark in new if mark.box.share_inside(button.box) > SAME_PLACE]
        labels = [mark for mark in inside if mark.text]
        if len(labels) == 1 and labels[0].is_plain:
            outlined = replace(labels[0], box=button.box.union(labels[0].box), kind=button.kind, control=None)
            new = [outlined, *(mark for mark in new if mark not in inside)]
    return new
