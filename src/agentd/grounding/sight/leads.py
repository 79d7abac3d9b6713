"""The places on a frame that might show a thing, and the pictures by which they are judged."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agentd.grounding.ranking.meaning import stem
from agentd.grounding.sight.sight import mounted, rim_colour
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Mark, Observation
from agentd.perception.words import words

LEAST_VIEW, MOST_VIEW, LEAST_REACH = 0.13, 0.4, 0.045
"""Of the frame's shorter side."""
MARGIN = 1.3
WORD_LETTERS = 3
COLOUR_BINS = 8


@dataclass(frozen=True)
class Lead:
    point: Point
    box: Box
    looks: tuple[float, ...] = ()
    """The score from each look that it has had."""
    mark: Mark | None = None
    bonus: float = 0.0
    """For what is known of it apart from the model."""
    twin: bool = False
    """It looks like the best lead, and so is of its kind even where the words fit it less well."""

    @classmethod
    def on(cls, mark: Mark) -> "Lead":
        return cls(mark.box.centre, mark.box, mark=mark)

    @property
    def score(self) -> float:
        return sum(self.looks) / len(self.looks) + self.bonus

    def surroundings(self, pixels: Image) -> Box:
        whole = Box.of(pixels)
        unit, size = min(whole.width, whole.height), MARGIN * max(self.box.width, self.box.height)
        side = max(1, round(min(MOST_VIEW * unit, max(LEAST_VIEW * unit, size))))
        x, y = (
            min(max(0, at - side // 2), end - side) for at, end in zip(self.point, whole[2:], strict=True)
        )
        return Box(x, y, x + side, y + side)

    def view(self, pixels: Image) -> Image:
        """A mark is shown without its neighbours in a toolbar."""
        return mounted(self.box.crop(pixels), MARGIN) if self.mark else self.surroundings(pixels).crop(pixels)


def distinct(leads: Iterable[Lead]) -> list[Lead]:
    """The best lead to each thing, best first."""
    kept: list[Lead] = []
    for lead in sorted(leads, key=lambda lead: -lead.score):
        if not any(k.box.contains(lead.point) or lead.box.contains(k.point) for k in kept):
            kept.append(lead)
    return kept


def on_blob(pixels: Image, point: Point, box: Box, first: Point) -> Point:
    """The middle of what stands out near the point, by colours that the ground around the box lacks.

    The `first` look is about as precise as the closer one, so where the two agree their mean is the start.
    """
    least = max(4, round(LEAST_REACH * min(pixels.shape[:2])))
    if point.distance(first) < 2 * least:
        point = Point((point.x + first.x) // 2, (point.y + first.y) // 2)
    reach = max(box.width // 2, box.height // 2, least)
    area = Box(*point, *point).grow(2 * reach).intersect(Box.of(pixels))
    bins = area.crop(pixels).astype(np.int32) * COLOUR_BINS // 256 @ COLOUR_BINS ** np.arange(3)
    ys, xs = np.ogrid[area.y0 : area.y1, area.x0 : area.x1]
    far = np.hypot(xs - point.x, ys - point.y) / reach
    inner, outer = (
        np.bincount(bins[part], minlength=COLOUR_BINS**3) / max(1, part.sum())
        for part in (far < 1, far > MARGIN)
    )
    weight = ((inner / (inner + outer + 1e-9)) ** 10)[bins] * np.exp(-(far**2)) + 1e-12
    return Point(*(int((weight * along).sum() / weight.sum()) for along in (xs, ys)))


def without_words(seen: Observation) -> Image:
    """The model can read, and would take "Gate" for a gate."""
    pixels = seen.frame.pixels.copy()
    for mark in _worded(seen):
        if (patch := mark.box.grow(1).crop(pixels)).size:
            patch[:] = rim_colour(patch)
    return pixels


def in_view(seen: Observation, shape: tuple[int, ...], look: str) -> NDArray[np.bool_]:
    """The patches that show the game, but no words. A word of `look` draws the patches around it too."""
    frame = seen.frame
    shown = np.zeros(frame.pixels.shape[:2], np.bool_)
    for box in (frame.window, *frame.popups):
        box.crop(shown)[:] = True
    said, half = set(map(stem, words(look))), len(shown) // shape[0] // 2
    lines = (m.box if said.isdisjoint(map(stem, words(m.text))) else m.box.grow(half) for m in _worded(seen))
    for box in (*frame.hidden, *lines):
        box.crop(shown)[:] = False
    ys, xs = (
        ((np.arange(shape[axis]) + 0.5) * shown.shape[axis] / shape[axis]).astype(int) for axis in (0, 1)
    )
    return np.asarray(shown[np.ix_(ys, xs)], np.bool_)


def _worded(seen: Observation) -> list[Mark]:
    return [m for m in seen.labels if not m.is_bare and sum(map(str.isalpha, m.text)) >= WORD_LETTERS]
