"""Reads a toggle: a short track with a round knob at one end. The detector misses pale ones."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image

_FAINT = 14
"""The least difference, in a colour's strongest channel, of the track from the ground and from the knob."""
_SHORTEST, _LONGEST = 1.55, 2.7
"""In its own heights."""
_LOWEST, _HIGHEST = 0.8, 3.5
"""In heights of the caption."""
_FEWEST_PIXELS = 10
_SOLID, _EVEN, _CLEARLY = 0.8, 0.8, 3
# From the middle of the knob or of the track, in heights of the track.
_KNOB, _CLEAR_OF_KNOB, _INSIDE, _SHOULDER = 0.28, 0.48, 0.42, 0.36


class Toggle(NamedTuple):
    box: Box
    state: str


def toggle_in(strip: Box, pixels: Image) -> Toggle | None:
    """The only one on a strip that begins after a caption and is as high as that."""
    line = strip.height
    area = strip.grow(0, 2 * line).intersect(Box.of(pixels))
    if area.width < line or not strip.crop(pixels).size:
        return None
    picture, ground = area.crop(pixels), np.median(strip.crop(pixels)[:, :line], axis=(0, 1))
    ink = cv2.inRange(picture, ground - _FAINT, ground + _FAINT) == 0
    found = []
    for outline in cv2.findContours(ink.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        box = Box(x, y, x + width, y + height).shift(area.x0, area.y0)
        is_sized = max(_FEWEST_PIXELS, _LOWEST * line) <= height <= _HIGHEST * line
        if is_sized and _SHORTEST <= width / height <= _LONGEST and strip.contains(box.centre):
            is_solid = cv2.contourArea(outline) >= _SOLID * (width - 1) * (height - 1)
            if is_solid and (state := _state(box.crop(pixels))):
                found.append(Toggle(box, state))
    return found[0] if len(found) == 1 else None


def _state(toggle: Image) -> str | None:
    """The knob is the end that is unlike the track, which shows at the waist whichever way it stands."""
    height, width = toggle.shape[:2]
    ys, xs = (np.indices((height, width)) + 0.5) / height
    left, right = (np.hypot(xs - middle, ys - 0.5) for middle in (0.5, width / height - 0.5))
    between = (abs(ys - 0.5) < _INSIDE) & (xs > 0.5) & (xs < width / height - 0.5)
    if not (waist := toggle[between & (np.minimum(left, right) > _CLEAR_OF_KNOB)]).size:
        return None
    ends = toggle[left < _KNOB], toggle[right < _KNOB]
    off, on = (np.abs(np.median(end, axis=0) - np.median(waist, axis=0)).max() for end in ends)
    contrast = max(off, on)
    if contrast < max(_FAINT, _CLEARLY * min(off, on)) or not all(_is_even(end, contrast) for end in ends):
        return None
    from_knob, knob = (right, ends[1]) if on > off else (left, ends[0])
    # Beside a round knob the track shows above and below, which it does not at the end of a filled bar.
    inwards = np.sqrt(np.maximum(0, from_knob**2 - (ys - 0.5) ** 2))
    shoulders = toggle[between & (from_knob > _CLEAR_OF_KNOB) & (inwards < _SHOULDER)]
    to_track, to_knob = (np.abs(shoulders - np.median(part, axis=0)).max(axis=1) for part in (waist, knob))
    if not shoulders.size or (to_track < to_knob).mean() < _EVEN:
        return None
    return "on" if on > off else "off"


def _is_even(colours: NDArray[np.uint8], contrast: float) -> bool:
    return bool((np.abs(colours - np.median(colours, axis=0)).max(axis=1) < contrast / 2).mean() >= _EVEN)
