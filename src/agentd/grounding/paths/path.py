"""What the Localizer knows about a way of turning words into a point, and what those ways share."""

from collections.abc import Sequence
from typing import Protocol

from agentd.grounding.ranking.ranker import Ranking
from agentd.grounding.result import Grounding
from agentd.inference.presets import Preset
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Mark, Observation

SPOT_RADIUS = 12
"""Of the box around a point that lies on no mark."""
UNMEASURED_CONFIDENCE = 0.5
LEAST_CONFIDENCE = 0.01


class Path(Protocol):
    @property
    def name(self) -> str: ...

    def locate(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        """Blocks. Never answers with a target in `avoid`."""


def at_point(
    point: Point, observation: Observation, avoid: Sequence[Box], path: str, confidence: float
) -> Grounding:
    """A bare point as an answer, with the mark under it."""
    if not on_game(point, observation.frame):
        return Grounding(path=path, reason="the answer lies outside the game's window")
    if is_avoided(point, avoid):
        return Grounding(path=path, reason="the answer lies on a target that has already failed")
    mark = next(iter(observation.marks_at(point)), None)
    spot = Box(*point, point.x + 1, point.y + 1).grow(SPOT_RADIUS).intersect(Box.of(observation.frame.pixels))
    return Grounding(point, mark.box if mark else spot, mark, path, confidence)


def fitting(ranking: Ranking) -> list[Mark]:
    """The marks that ranking alone would accept, best first."""
    return [candidate.mark for candidate in ranking.candidates if candidate.fits]


def on_game(point: Point, frame: Frame) -> bool:
    return any(box.contains(point) for box in (frame.window, *frame.popups))


def is_avoided(point: Point, avoid: Sequence[Box]) -> bool:
    return any(box.contains(point) for box in avoid)


def track_record(preset: Preset, path: str) -> float:
    """The confidence of a guess. Its own probability is no guide, as many answers are about as good."""
    return max(LEAST_CONFIDENCE, preset.preference.get(path, UNMEASURED_CONFIDENCE))
