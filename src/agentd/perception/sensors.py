"""Readings taken straight from pixels or from a line of text."""

import cv2
import numpy as np

from agentd.perception.geometry import Box, Image

_BLANK_LEVELS = 16
_STROKE_PX = 5


def colour_share(image: Image, colour: str, tolerance: int) -> float:
    """The share of pixels within the tolerance of "#rrggbb" in every channel."""
    if not image.size:
        return 0.0
    near = _near(image, colour, tolerance)
    return cv2.countNonZero(near) / near.size


def colour_patch(image: Image, colour: str, tolerance: int) -> Box | None:
    """The largest patch of that colour. Outlines and lettering are too thin to count."""
    if not image.size:
        return None
    stroke = np.ones((_STROKE_PX, _STROKE_PX), np.uint8)
    solid = cv2.morphologyEx(_near(image, colour, tolerance), cv2.MORPH_OPEN, stroke)
    patches = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not patches:
        return None
    x, y, width, height = cv2.boundingRect(max(patches, key=cv2.contourArea))
    return Box(x, y, x + width, y + height)


def _near(image: Image, colour: str, tolerance: int) -> cv2.typing.MatLike:
    wanted = np.array(list(bytes.fromhex(colour.removeprefix("#")))[::-1], np.float64)
    return cv2.inRange(image, np.maximum(wanted - tolerance, 0), np.minimum(wanted + tolerance, 255))


def motion_share(before: Image, now: Image, tolerance: int) -> float | None:
    """The share of pixels that have changed by more than the tolerance in some channel."""
    if before.shape != now.shape or not now.size:
        return None
    still = cv2.inRange(cv2.absdiff(before, now), np.zeros(3), np.full(3, float(tolerance)))
    return 1 - cv2.countNonZero(still) / still.size


def is_blank(image: Image) -> bool:
    """One colour all over. The first, coarse look settles it for nearly every frame."""
    samples = (np.ascontiguousarray(image[::step, ::step]) for step in (32, 4))
    return not image.size or all(
        cv2.norm(sample, np.full_like(sample, sample[0, 0]), cv2.NORM_INF) <= _BLANK_LEVELS
        for sample in samples
    )
