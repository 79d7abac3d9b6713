"""Draws where sensors look, and what they read."""

from collections.abc import Sequence

import cv2

from agentd.perception.geometry import Box, Image

_YELLOW, _INK = (0, 220, 255), (10, 10, 10)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SCALE = 0.38
_PAD = 2


def draw_regions(picture: Image, regions: Sequence[tuple[str, Box]]) -> None:
    """In place. Each caption goes below its box, or above it, or further down, whichever is free."""
    whole, taken = Box.of(picture), list[Box]()
    for _, box in regions:
        cv2.rectangle(picture, box[:2], (box.x1 - 1, box.y1 - 1), _YELLOW)
    for words, box in regions:
        (width, height), descent = cv2.getTextSize(words, _FONT, _SCALE, 1)
        size = Box(0, 0, width + 2 * _PAD, height + descent + _PAD)
        x = max(0, min(box.x0, whole.x1 - size.width))
        rows = [box.y1, box.y0 - size.height, *range(box.y1, whole.y1, size.height), box.y0]
        places = [size.shift(x, y) for y in rows if 0 <= y <= whole.y1 - size.height] or [size]
        place = next((p for p in places if not any(p.intersect(t).area for t in taken)), places[0])
        taken.append(place)
        place.crop(picture)[:] = _YELLOW
        cv2.putText(
            picture, words, (place.x0 + _PAD, place.y0 + height + 1), _FONT, _SCALE, _INK, 1, cv2.LINE_AA
        )
