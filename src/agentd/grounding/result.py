"""What grounding answers."""

from dataclasses import dataclass
from typing import Literal

from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Mark


@dataclass(frozen=True)
class Grounding:
    point: Point | None = None
    """On the frame; None for not found."""
    box: Box | None = None
    mark: Mark | None = None
    path: str = "marks"
    confidence: float = 0.0
    """From 0 to 1, that the point is right; 0 for not found."""
    literal: bool = False
    """The description quotes this mark's label, or names the mark unmistakably."""
    reason: str = ""
    """For not found: why, and the nearest labels."""
    cached: bool = False
    """It was remembered rather than worked out, so its outcome says nothing about the path."""
    by_look: bool = False
    """The image-text model found it."""
    tentative: bool = False
    """It stands only if no other path finds the target."""


Verdict = Literal["agreed", "corrected", "rejected"]


@dataclass(frozen=True)
class IndependentCheck:
    """A proposed point against an independent grounding."""

    verdict: Verdict
    grounding: Grounding | None
    """What to click; None when rejected."""
    proposed: Point
    independent: Point | None
    distance: float | None
    """Between the two points, in pixels."""
    confidence: float
    """Of the independent grounding."""
    reason: str
