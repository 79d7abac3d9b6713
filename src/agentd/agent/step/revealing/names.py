"""What tooltips have said about icons during this run."""

from dataclasses import dataclass, replace

import numpy as np

from agentd.perception.geometry import Box, Image
from agentd.perception.motion import difference
from agentd.perception.observation import Kind, Mark, Observation

# The icons of one toolbar share most of their pixels.
_LEVELS = 40
_SHARE = 0.06
_SAME_PLACE = 0.5
_MAX_ICONS = 500


@dataclass(frozen=True, eq=False)
class _Icon:
    box: Box
    picture: Image
    name: str

    def is_on(self, pixels: Image) -> bool:
        patch = self.box.crop(pixels)
        return patch.shape == self.picture.shape and bool(
            np.mean(difference(patch, self.picture) > _LEVELS) <= _SHARE
        )


class IconNames:
    def __init__(self) -> None:
        self._icons: list[_Icon] = []

    def remember(self, mark: Mark, seen: Observation, name: str) -> None:
        """An empty name notes that the icon has no tooltip."""
        self._icons = [_Icon(mark.box, mark.box.crop(seen.frame.pixels).copy(), name), *self._icons][
            :_MAX_ICONS
        ]

    def name_of(self, mark: Mark, seen: Observation) -> str | None:
        """None for an icon that has not been hovered. Blank switches look alike, so the place counts too."""
        here = (icon for icon in self._icons if icon.box.iou(mark.box) >= _SAME_PLACE)
        return next((icon.name for icon in here if icon.is_on(seen.frame.pixels)), None)

    def apply(self, seen: Observation) -> Observation:
        """The observation, with each known icon's tooltip as its text."""
        if not self._icons:
            return seen
        marks = tuple(
            replace(mark, text=self.name_of(mark, seen) or "") if mark.kind is Kind.ICON else mark
            for mark in seen.marks
        )
        return replace(seen, marks=marks)
