"""Readings taken straight from pixels or from a line of text."""

import re
import unicodedata

import cv2
import numpy as np

from agentd.perception.geometry import Image

_NUMBER = re.compile(
    r"""
    (?P<minus> (?<![\w-]) - [$£€¥]? )?                     # a hyphen after a word is no sign
    (?: (?P<dotted> [1-9]\d{0,2} (?:\.\d{3}){2,} (?!\d) (?:,\d+)? | [1-9]\d{0,2} \.\d{3} ,\d+ )
      | (?P<grouped> [1-9]\d{0,2} (?:[,'\u2019]\d{3})+ (?!\d) (?:\.\d+)? )
      | (?P<plain> \d+ (?:[.,]\d+)? | (?<![\w.]) \.\d+ )
    )""",
    re.VERBOSE,
)
# The spread, in grey levels, that a flat template is taken to have.
_FLAT_SPREAD = 24.0


def colour_share(image: Image, colour: str, tolerance: int) -> float:
    """The share of pixels within the tolerance of "#rrggbb" in every channel."""
    if not image.size:
        return 0.0
    wanted = np.array(list(bytes.fromhex(colour.removeprefix("#")))[::-1], np.float64)
    near = cv2.inRange(image, np.maximum(wanted - tolerance, 0), np.minimum(wanted + tolerance, 255))
    return cv2.countNonZero(near) / near.size


def first_number(text: str) -> float | None:
    """For example, "8,100" is 8100, "1,5" is 1.5, "12/30" is 12 and "Level-3" is 3."""
    match = _NUMBER.search(unicodedata.normalize("NFKC", text).replace("\u2212", "-"))
    if match is None:
        return None
    if match["grouped"]:
        digits = re.sub(r"[^\d.]", "", match["grouped"])
    else:
        digits = (match["plain"] or match["dotted"].replace(".", "")).replace(",", ".")
    return -float(digits) if match["minus"] else float(digits)


def template_score(image: Image, template: Image) -> float:
    """1 for an exact copy somewhere in the image; 0 where no place is nearer than a plain patch would be.

    The error is measured against the template's own contrast. Correlation would ignore colour, and is
    undefined for a flat template.
    """
    height, width = template.shape[:2]
    if not template.size or height > image.shape[0] or width > image.shape[1]:
        return 0.0
    x, y = cv2.minMaxLoc(cv2.matchTemplate(image, template, cv2.TM_SQDIFF))[2]
    # matchTemplate's sums are rounded, so measure the best place again.
    error = cv2.norm(image[y : y + height, x : x + width], template, cv2.NORM_L2SQR) / template.size
    variance = float(template.var(axis=(0, 1)).mean())
    if variance < 1:
        variance = _FLAT_SPREAD**2
    return max(0.0, 1 - error / variance)
