"""Brings a picture to the size that a model is to see."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.inference.presets import ImageTokens, Preset

CONTEXT_SHARE = 0.4
"""The most that a picture takes. Questions keep their text to the rest."""


def fit_picture(image: NDArray[np.uint8], preset: Preset) -> NDArray[np.uint8]:
    width, height = picture_size(image.shape[1], image.shape[0], preset)
    # One axis at a time: area averaging keeps thin strokes when shrinking, but is blocky when enlarging.
    for size, shrinks in (
        ((width, image.shape[0]), image.shape[1] > width),
        ((width, height), image.shape[0] > height),
    ):
        method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
        image = np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)
    return image


def picture_size(width: int, height: int, preset: Preset) -> tuple[int, int]:
    """What a picture of this size is sent as."""
    if not (budget := picture_budget(preset)):
        return preset.image_size, preset.image_size
    long, short = (count * budget.side for count in _tokens(max(width, height), min(width, height), budget))
    return (long, short) if width >= height else (short, long)


def picture_budget(preset: Preset) -> ImageTokens | None:
    if not (budget := preset.image_tokens):
        return None
    most = max(1, min(budget.most, int(CONTEXT_SHARE * preset.context)))
    return budget.model_copy(update={"least": min(budget.least, most), "most": most})


def _tokens(long: int, short: int, budget: ImageTokens) -> tuple[int, int]:
    """Whole tokens along each side, so that llama.cpp neither resizes the picture again nor pads it."""
    wanted = min(max(long * short / budget.side**2, budget.least), budget.most)
    exact = math.sqrt(wanted * short / long)
    across = max(1, math.ceil(exact) if wanted == budget.least else round(exact))
    along = max(round(across * long / short), math.ceil(budget.least / across))
    return min(along, budget.most // across), across
