"""Readings taken straight from pixels or from a line of text."""

from collections.abc import Iterator

import cv2
import numpy as np

from agentd.perception.geometry import Box, Image

# The spread, in grey levels, that a flat template is taken to have.
_FLAT_SPREAD = 24.0
TEMPLATE_MATCH = 0.9
_SMALLEST_SIDE = 8
_MOST_SHRINKING = 6
_SMALL_SEARCH = 20_000
_CANDIDATES = 4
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


def template_score(image: Image, template: Image) -> float:
    """1 for an exact copy somewhere in the image; 0 where no place is nearer than a plain patch would be.

    The error is measured against the template's own contrast. Correlation would ignore colour, and is
    undefined for a flat template.
    """
    return _best_match(image, template)[0]


def template_place(image: Image, template: Image) -> Box | None:
    """Where the template matches. Quick enough for the tick: a large image is searched shrunken first."""
    height, width = template.shape[:2]
    scale = min(min(height, width) // _SMALLEST_SIDE, _MOST_SHRINKING)
    whole = Box.of(image)
    direct = scale < 2 or whole.area < _SMALL_SEARCH or whole.height < height or whole.width < width
    for area in [whole] if direct else _likely_places(image, template, scale):
        score, box = _best_match(area.crop(image), template)
        if score >= TEMPLATE_MATCH:
            return box.shift(area.x0, area.y0)
    return None


def _likely_places(image: Image, template: Image, scale: int) -> Iterator[Box]:
    def shrink(picture: Image) -> cv2.typing.MatLike:
        height, width = (side // scale for side in picture.shape[:2])
        even = picture[: height * scale, : width * scale]
        return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)

    small = shrink(template)
    errors = np.asarray(cv2.matchTemplate(shrink(image), small, cv2.TM_SQDIFF))
    for _ in range(_CANDIDATES):
        x, y = cv2.minMaxLoc(errors)[2]
        yield Box.of(template).shift(x * scale, y * scale).grow(2 * scale).intersect(Box.of(image))
        Box(x, y, x + 1, y + 1).grow(2).crop(errors)[:] = np.finfo(np.float32).max


def _best_match(image: Image, template: Image) -> tuple[float, Box]:
    height, width = template.shape[:2]
    if not template.size or height > image.shape[0] or width > image.shape[1]:
        return 0.0, Box(0, 0, 0, 0)
    x, y = cv2.minMaxLoc(cv2.matchTemplate(image, template, cv2.TM_SQDIFF))[2]
    # matchTemplate's sums are rounded, so measure the best place again.
    error = cv2.norm(image[y : y + height, x : x + width], template, cv2.NORM_L2SQR) / template.size
    variance = float(template.var(axis=(0, 1)).mean())
    if variance < 1:
        variance = _FLAT_SPREAD**2
    return max(0.0, 1 - error / variance), Box(x, y, x + width, y + height)
