"""Finds an example picture on the screen, whatever lies behind its clear parts, at half to twice its size."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image
from agentd.perception.images import read_cutout

_Values = NDArray[np.float32]

_MOST_ERROR = 0.1
"""Against the template's own variance. Correlation would ignore colour, and is undefined for a flat one."""
_PERFECT = 0.0002
_PLAIN_VARIANCE, _ASSUMED_VARIANCE = 8.0**2, 24.0**2
_SAME_COLOUR = 48
_SCALES = [2 ** (step / 8) for step in range(-8, 9)]
_SMALLEST_SIDE = 8
_CANDIDATES, _MOST_FITS, _PIXELS_TO_FIT = 4, 24, 200_000
_WORST_SPOT = 0.2
"""How far any spot of a resized match may be off, as a share of the contrast. Another digit is further."""


class Template:
    """`find` is quick enough for the tick. `search` tries every size, and `find` then keeps to that size."""

    def __init__(self, picture: Image, opacity: Image | None = None) -> None:
        self.scale = 1.0
        self._colour: NDArray[np.float64] | None = None
        self._rim, self._missed = 0, 0
        solid = np.ones(picture.shape[:2], bool)
        if opacity is not None:
            x, y, width, height = cv2.boundingRect(opacity)
            picture, opacity = (Box(x, y, x + width, y + height).crop(each) for each in (picture, opacity))
            solid = opacity >= 0.95 * opacity.max()
            if _variance(picture, solid) < _PLAIN_VARIANCE and not solid.all():
                picture, solid = self._as_a_shape(picture, opacity, solid)
        self._picture, self._mask = picture, solid.astype(np.uint8)
        self._pixels: _Values = picture.astype(np.float32)
        self._weights: _Values = solid.astype(np.float32)
        self._variance = _variance(picture, solid)
        self._sized = lru_cache(64)(self._at)
        self._level = cache(self._softened)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return cls(*read_cutout(Path(path)))

    def find(self, image: Image, avoid: Sequence[Box] = ()) -> Box | None:
        """A match at the size last seen, whose middle is in none of the boxes to `avoid`."""
        if not image.size:
            return None
        scene = self._scene(image)
        best = self._best(scene, self._leads(scene, self.scale, avoid), exactly=self.scale == 1)
        return best and best.box

    def search(self, image: Image, avoid: Sequence[Box] = ()) -> Box | None:
        """The best match at any size. Where there is none, this takes some tenths of a second."""
        if not image.size or (stamp := hash((image.tobytes(), *avoid))) == self._missed:
            return None
        scene = self._scene(image)
        best = self._best(scene, self._leads(scene, self.scale, avoid), exactly=self.scale == 1)
        if not best or (self.scale == 1 and best.error > _PERFECT):  # among look-alikes, shrinking misleads
            best = self._best(scene, self._leads(scene, 1.0, avoid, shrink=1), exactly=True)
        # A plain patch is the same at every size: half a health bar would pass for a full one.
        if not best and self._variance >= _PLAIN_VARIANCE:
            scales = [s for s in _SCALES if s * math.sqrt(self._weights.sum()) >= _SMALLEST_SIDE]
            leads = sorted(lead for scale in scales for lead in self._leads(scene, scale, avoid))
            most = min(_MOST_FITS, max(2, _PIXELS_TO_FIT // self._weights.size))
            best = self._best(scene, leads[:most], exactly=False)
        if best:
            self.scale = best.scale
        else:
            self._missed = stamp
        return best and best.box

    def _as_a_shape(
        self, picture: Image, opacity: Image, solid: NDArray[np.bool_]
    ) -> tuple[Image, NDArray[np.bool_]]:
        """A sprite of one colour would match any patch of it. So the colour must also end where it does."""
        self._colour, self._rim = picture[solid].mean(axis=0), 3
        shape = np.pad(np.where(opacity >= 0.75 * opacity.max(), 255, 0).astype(np.uint8), self._rim)
        return np.dstack([shape] * 3), cv2.dilate(shape, np.ones((2 * self._rim + 1,) * 2)) > 0

    def _scene(self, image: Image) -> "_Scene":
        if self._colour is not None:
            near = cv2.inRange(image, self._colour - _SAME_COLOUR, self._colour + _SAME_COLOUR)
            image = np.asarray(cv2.cvtColor(near, cv2.COLOR_GRAY2BGR), np.uint8)
        return _Scene(image)

    def _best(self, scene: "_Scene", leads: Iterable["_Lead"], exactly: bool) -> "_Match | None":
        matches = []
        for lead in leads:
            if match := (self._exact_match if exactly else self._resized_match)(scene, lead):
                matches.append(match)
                if match.error <= _PERFECT:
                    break
        return min(matches, default=None)

    def _exact_match(self, scene: "_Scene", lead: "_Lead") -> "_Match | None":
        box = self._nearest(scene, lead, 1)
        squares = cv2.norm(box.crop(scene.image), self._picture, cv2.NORM_L2SQR, self._mask)
        variance = self._variance if self._variance >= 1 else _ASSUMED_VARIANCE
        error = squares / (3 * cv2.countNonZero(self._mask) * variance)
        return _Match(error, 1.0, box.grow(-self._rim)) if error <= _MOST_ERROR else None

    def _leads(
        self, scene: "_Scene", scale: float, avoid: Sequence[Box], shrink: int = 0
    ) -> Iterator["_Lead"]:
        """The likeliest places, from a shrunken search."""
        whole, size = Box.of(scene.image), self._box(scale)
        if size.width > whole.width or size.height > whole.height:
            return
        shrink = shrink or self._shrinking(scale)
        small = self._sized(scale, shrink)
        errors = scene.errors(small, shrink)
        for box in avoid:
            corners = box.shift(-size.centre.x, -size.centre.y)
            Box(*(side // shrink for side in corners)).grow(1).crop(errors)[:] = np.inf
        for _ in range(_CANDIDATES):
            y, x = map(int, np.unravel_index(errors.argmin(), errors.shape))
            if errors[y, x] == np.inf:
                return
            area = size.shift(x * shrink, y * shrink).grow(2 * shrink).intersect(whole)
            yield _Lead(float(errors[y, x]) / (small.variance + _PLAIN_VARIANCE), scale, area)
            Box(x, y, x + 1, y + 1).grow(2).crop(errors)[:] = np.inf

    def _shrinking(self, scale: float) -> int:
        """As far as leaves about 8 by 8 pixels, of which enough show nothing of the background."""
        height, width = self._weights.shape
        most = round(scale * min(math.sqrt(height * width) / _SMALLEST_SIDE, height / 4, width / 4))
        return next((n for n in range(most, 1, -1) if self._sized(scale, n).weights.sum() >= 24), 1)

    def _box(self, scale: float) -> Box:
        height, width = (max(1, round(side * scale)) for side in self._weights.shape)
        return Box(0, 0, width, height)

    def _at(self, scale: float, shrink: int) -> "_Patch":
        size = self._box(scale)[2:]
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        pixels, cover = (
            _shrunk(cv2.resize(each, size, interpolation=how), shrink)
            for each in (self._pixels, self._weights)
        )
        solid = cover >= 0.95 * cover.max()
        return _Patch(pixels, solid.astype(np.float32), _variance(pixels, solid))

    def _nearest(self, scene: "_Scene", lead: "_Lead", shrink: int) -> Box:
        errors = _Scene(lead.area.crop(scene.image)).errors(self._sized(lead.scale, shrink), shrink)
        x, y = (shrink * n for n in cv2.minMaxLoc(errors)[2])
        return self._box(lead.scale).shift(lead.area.x0 + x, lead.area.y0 + y)

    def _resized_match(self, scene: "_Scene", lead: "_Lead") -> "_Match | None":
        """Fits the place and the scale to a fraction of a pixel, and compares the two a little blurred.

        Every program resizes in its own way, and the blur hides no more than that.
        """
        if lead.error > 1.5:
            return None
        box = self._nearest(scene, lead, max(1, self._shrinking(lead.scale) // 4))
        height, width = self._weights.shape
        x, y, scale = (box.x0 + box.x1 - 1) / 2, (box.y0 + box.y1 - 1) / 2, lead.scale
        blur = max(1.0, round(1 / scale, 1))
        for halvings in range(max(0, round(math.log2(max(height, width) / 24 / blur))), -1, -1):
            level = self._level(blur * 2**halvings)
            for _ in range(4):
                way = np.array(
                    [[scale, 0, x - scale * (width - 1) / 2], [0, scale, y - scale * (height - 1) / 2]]
                )
                flags, edge = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
                seen = cv2.warpAffine(scene.image, way, (width, height), flags=flags, borderMode=edge)
                off = np.zeros_like(self._pixels)
                cv2.subtract(seen, self._picture, off, self._mask, cv2.CV_32F)
                off = _blurred(off, blur * 2**halvings)
                dx, dy, growth = (level.solver @ off.ravel()).tolist()
                x, y, scale = x - dx * scale, y - dy * scale, scale * (1 - growth)
                if max(abs(dx), abs(dy), abs(growth) * max(height, width) / 2) < 0.1 * 2**halvings:
                    break
            error = float((off**2).mean() / self._weights.mean()) / level.variance
            if error > (0.5 if halvings else _MOST_ERROR) or not 0.93 < scale / lead.scale < 1.07:
                return None
        if np.abs(off).max() > _WORST_SPOT * level.contrast or not 0.48 < scale < 2.08:
            return None
        across, down = ((side / 2 - self._rim) * scale for side in (width, height))
        found = Box(*(round(side + 0.5) for side in (x - across, y - down, x + across, y + down)))
        return _Match(error, scale, found.intersect(Box.of(scene.image)))

    def _softened(self, blur: float) -> "_Level":
        pixels, weights = self._pixels, self._weights[..., None]
        solid = self._weights > 0
        inner = cv2.erode(self._weights, np.ones((3, 3)))[..., None]  # a clear pixel's colour means nothing
        across, down = (inner * cv2.Sobel(pixels, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1)))
        ys, xs = (np.asarray(n - n.mean(), np.float32)[..., None] for n in np.indices(solid.shape))
        effects = [_blurred(each, blur).ravel() for each in (across, down, across * xs + down * ys)]
        varying = _blurred((pixels - pixels[solid].mean(axis=0)) * weights, blur)
        variance = float((varying**2).mean() / weights.mean())
        contrast = float(np.ptp(pixels[solid], axis=0).max())
        if self._colour is not None:
            contrast *= 2  # an edge that is cut off at a threshold is ragged
        return _Level(np.linalg.pinv(np.array(effects).T, 1e-4), max(variance, 1), contrast)


class _Patch(NamedTuple):
    pixels: _Values
    weights: _Values
    variance: float


class _Lead(NamedTuple):
    error: float
    scale: float
    area: Box


class _Match(NamedTuple):
    error: float
    scale: float
    box: Box


class _Level(NamedTuple):
    """The template under one blur. `solver` turns a difference into the shift and growth behind it."""

    solver: _Values
    variance: float
    contrast: float


class _Scene:
    def __init__(self, image: Image) -> None:
        self.image = image
        self._planes: dict[int, list[cv2.typing.MatLike]] = {}

    def errors(self, patch: _Patch, shrink: int) -> _Values:
        """The mean squared difference at each place. matchTemplate is far slower with a mask."""
        if shrink not in self._planes:
            blue, green, red = (np.float32(1) * plane for plane in cv2.split(_shrunk(self.image, shrink)))
            self._planes[shrink] = [blue, green, red, blue * blue + green * green + red * red]
        planes, weights = self._planes[shrink], patch.weights / (3 * patch.weights.sum())
        kernels = [*(-2 * weights * patch.pixels[..., n] for n in range(3)), weights]
        total: _Values = np.full(planes[0].shape, (weights[..., None] * patch.pixels**2).sum(), np.float32)
        for plane, kernel in zip(planes, kernels, strict=True):
            total += cv2.filter2D(plane, -1, kernel, anchor=(0, 0))
        return total[: len(total) - len(weights) + 1, : total.shape[1] - weights.shape[1] + 1]


def _shrunk(picture: cv2.typing.MatLike, times: int) -> _Values:
    height, width = (side // times for side in picture.shape[:2])
    even = picture[: height * times, : width * times]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))


def _blurred(picture: cv2.typing.MatLike, blur: float) -> _Values:
    times = max(1, min(int(blur), *picture.shape[:2]))
    return np.asarray(cv2.GaussianBlur(_shrunk(picture, times), (0, 0), blur / times))


def _variance(picture: cv2.typing.MatLike, solid: NDArray[np.bool_]) -> float:
    return float(picture[solid].var(axis=0).mean())
