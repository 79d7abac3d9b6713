"""Chooses where the text detector looks. It is the costliest thing in perception."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.change import (
    THRESHOLD,
    changed_boxes,
    changed_tiles,
    merge_boxes,
    tiles_under,
    touches,
)
from agentd.perception.crew import each
from agentd.perception.geometry import Box, Image
from agentd.perception.text.networks import CALL_PIXELS, Detector
from agentd.perception.text.spotter import Spotter

MAX_DETECTED_PIXELS = 1920 * 1200
"""More than this is scaled down for detection, and what may be small text gets a second look at full size."""
REST_S = 0.3
"""Longer than a slow game takes between two frames."""
PARTS = 12
"""A moving picture gets the detector all over in so many readings."""
_ACROSS = 4
_CHEAP_PIXELS = 80_000
_CONTEXT, _SPOT_CONTEXT = 3, 1
"""In tiles."""
_MUCH_CHANGE, _WORTH_THE_WHOLE = 0.1, 0.7
_SPOTTED, _FRINGE = 0.5, 0.2
_FEW_LINES = 8
_SMALL_CORE, _LARGE_CORE = 6, 40
"""Heights, as the detector sees them."""

_Tiles = NDArray[np.bool_]


class LineSearch:
    """A change gets the detector. While much keeps changing, only what the spotter points out gets it. The
    rest is made up for a part at a time, and wholly when the picture comes to rest."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self.spotter = detector, Spotter()
        self._stirred_at: float | None = None
        self._turn = 0
        self.owed: _Tiles | None = None
        """Changed, and seen by the spotter alone."""

    def reset(self) -> None:
        self._stirred_at = self.owed = None
        self._turn = 0

    def note_rest(self) -> None:
        """The picture is known to stand, so the next change is a new one and no part of a motion."""
        self._stirred_at = None

    def is_due(self, time: float, full_read_areas: Sequence[Box] = ()) -> bool:
        """For a frame on which little has changed: whether there is something to make up for."""
        if self._stirred_at is not None and not 0 < time - self._stirred_at < REST_S:
            self._stirred_at = None
        if self.owed is None:
            return False
        return self._stirred_at is None or any(touches(self.owed, area) for area in full_read_areas)

    def cores(
        self,
        image: Image,
        changed: _Tiles,
        lost: Sequence[Box],
        known: Sequence[Box],
        time: float,
        full_read_areas: Sequence[Box] = (),
    ) -> list[Box]:
        """The cores of the lines that meet a change or a `lost` line, and are not `known`.

        Nothing stays owed in the `careful` areas.
        """
        look = _Look(image, known, self._detector, self.spotter)
        lost_tiles = tiles_under(map(reach, lost), changed.shape)
        owed = changed.copy() if self.owed is None else self.owed | changed
        careful_tiles = tiles_under(full_read_areas, owed.shape)
        if _cost(_areas(changed | lost_tiles, _CONTEXT, image)) > _CHEAP_PIXELS:
            moving, self._stirred_at = self._stirred_at is not None, time
            if moving:
                # The detector overlooks large text in a tight crop.
                lost_tiles |= tiles_under((box.grow(box.height // 2) for box in lost), owed.shape)
                return self._skim(look, changed, lost_tiles, owed, careful_tiles)
        elif not self.is_due(time):
            self.owed = None if self.owed is None else self.owed & ~(changed | careful_tiles)
            return look.thoroughly(changed | lost_tiles | (owed & careful_tiles))
        self.owed = None
        return look.thoroughly(_with_detail(image, owed) | lost_tiles)

    def finds_more(self, before: Image, image: Image, changed: _Tiles, known: Sequence[Box]) -> bool:
        """Whether a line that is not `known` has come up. It leaves what is owed alone."""
        look = _Look(image, known, self._detector, self.spotter)
        # A highlight brings no new edges. On a texture letters may bring none either, but are spotted.
        edges = cv2.subtract(_edges(image), cv2.dilate(_edges(before), np.ones((3, 3), np.uint8)))
        fresh = changed_tiles(np.zeros_like(edges), np.asarray(edges), 0)
        return bool(look.thoroughly(changed & fresh | look.spotted(changed)))

    def _skim(
        self, look: "_Look", changed: _Tiles, lost: _Tiles, owed: _Tiles, full_read_areas: _Tiles
    ) -> list[Box]:
        cores = look.thoroughly(_with_detail(look.image, owed & full_read_areas) | (lost & full_read_areas))
        cores += look.knowing(cores).closely(
            (look.spotted(changed & ~full_read_areas) | lost) & ~full_read_areas
        )
        part = self._next_part(owed := owed & ~full_read_areas)
        owed &= ~part
        self.owed = owed if owed.any() else None
        return cores + look.knowing(cores).broadly(part)

    def _next_part(self, owed: _Tiles) -> _Tiles:
        """The parts of the picture take turns, so that text which the spotter misses is late, not lost."""
        (rows, columns), part = owed.shape, np.zeros_like(owed)
        for _ in range(PARTS):
            row, column = divmod(self._turn, _ACROSS)
            self._turn = (self._turn + 1) % PARTS
            width, height = math.ceil(columns / _ACROSS), math.ceil(rows * _ACROSS / PARTS)
            box = Box(0, 0, width, height).shift(column * width, row * height)
            box.crop(part)[:] = box.crop(owed)
            if part.any():
                break
        return part


class _Look(NamedTuple):
    image: Image
    known: Sequence[Box]
    detector: Detector
    spotter: Spotter

    def knowing(self, cores: Sequence[Box]) -> "_Look":
        return self._replace(known=[*self.known, *cores])

    def spotted(self, tiles: _Tiles, found: Sequence[Box] = ()) -> _Tiles:
        """Each patch of likely text that has a sure tile outside the lines known or found."""
        taken = tiles_under((box.grow(box.height // 2, 2) for box in (*self.known, *found)), tiles.shape)
        chances = self.spotter.chances(self.image, tiles & ~taken)
        patches = cv2.connectedComponents((chances > _FRINGE).view(np.uint8))[1]
        return np.isin(patches, patches[chances > _SPOTTED])

    def thoroughly(self, wanted: _Tiles) -> list[Box]:
        whole = Box.of(self.image)
        areas = _areas(wanted, round(_CONTEXT / detection_scale(whole.area)), self.image)
        areas = [whole] if _cost(areas) > _WORTH_THE_WHOLE * whole.area else areas
        scale = detection_scale(sum(area.area for area in areas))
        cores = self._detect(areas, wanted, scale)
        if scale == 1:
            return self._with_overlooked(cores, wanted) if _cost(areas) > _CHEAP_PIXELS else cores
        large = [core for core in cores if core.height * scale >= _SMALL_CORE]
        small = tiles_under((reach(core) for core in cores if core not in large), wanted.shape)
        closer = self.closely(
            self.spotted(wanted, [core.grow(0, core.height // 2) for core in large]) | small
        )
        return closer + [core for core in large if not any(core.shared(other) for other in closer)]

    def _with_overlooked(self, cores: list[Box], wanted: _Tiles) -> list[Box]:
        """Among much scenery the detector loses words, or parts of them, that it finds in a crop."""
        missed = self.spotted(wanted, [core.grow(0, core.height // 2) for core in cores])
        if missed.any() and len(cores) <= _FEW_LINES:
            missed |= tiles_under(map(reach, cores), wanted.shape)  # it may have cut those short too
        closer = [core for core in self.closely(missed) if not is_covered(core, cores)]
        return closer + [core for core in cores if not is_covered(core, closer)]

    def broadly(self, wanted: _Tiles) -> list[Box]:
        """At the scale that the whole picture would get."""
        scale = detection_scale(Box.of(self.image).area)
        return self._detect(_areas(wanted, _SPOT_CONTEXT, self.image), wanted, scale)

    def closely(self, wanted: _Tiles) -> list[Box]:
        return self._detect(_areas(wanted, _SPOT_CONTEXT, self.image), wanted, 1.0)

    def _detect(self, areas: list[Box], wanted: _Tiles, scale: float) -> list[Box]:
        areas = sorted(areas, key=lambda area: -area.area)
        found = each(lambda area: self._detect_in(area, wanted, scale, len(areas) == 1), areas)
        return [core for cores in found for core in cores]

    def _detect_in(self, area: Box, wanted: _Tiles, scale: float, alone: bool) -> list[Box]:
        """Grows the area until none of its lines is cut."""
        whole = Box.of(self.image)
        while True:
            scale = min(scale, detection_scale(area.area))
            found = self.detector.cores(area.crop(self.image), scale, alone)
            cores = [core.shift(area.x0, area.y0) for core in found]
            cores = [
                core for core in cores if touches(wanted, reach(core)) and not is_covered(core, self.known)
            ]
            rooms = {core: _room(core, area).intersect(whole) for core in cores}
            cut = {core: room for core, room in rooms.items() if room.union(area) != area}
            if needed := [room for core, room in cut.items() if core.height * scale < _LARGE_CORE]:
                area = reduce(Box.union, needed, area)
            else:
                large = [line for core, room in cut.items() for line in self._from_afar(core, room, wanted)]
                return [core for core in cores if core not in cut] + large

    def _from_afar(self, core: Box, room: Box, wanted: _Tiles) -> list[Box]:
        """Scenery gives huge false cores, whose room is most of the picture. Real ones show when shrunk."""
        area = room.union(core.grow(core.height)).intersect(Box.of(self.image))
        scale = _LARGE_CORE / 2 / core.height
        found = self._detect_in(area, tiles_under([core], wanted.shape), scale, alone=False)
        return [line for line in found if line.shared(core) and line.height >= core.height / 3]


def is_covered(core: Box, lines: Sequence[Box]) -> bool:
    """Whether lines already read account for the core, from end to end."""
    row = [box for box in lines if box.shared(core) and box.intersect(core).height > core.height / 2]
    if not row:
        return False
    ends = max(min(box.x0 for box in row) - core.x0, core.x1 - max(box.x1 for box in row))
    bare = core.width - sum(box.intersect(core).width for box in row)
    return ends <= core.height / 2 and bare <= 2 * core.height * len(row)


def _room(core: Box, area: Box) -> Box:
    """The core, and ample room on each side where the area may have cut it."""
    needed = reach(core).grow(0, core.height // 2)
    ample = needed.grow(needed.width, needed.height)
    cut = (needed.x0 < area.x0, needed.y0 < area.y0, needed.x1 > area.x1, needed.y1 > area.y1)
    return Box(*(wide if is_cut else own for own, wide, is_cut in zip(core, ample, cut, strict=True)))


def reach(box: Box) -> Box:
    """Where a change could add to the line."""
    return box.grow(box.height, 2)


def detection_scale(pixels: int) -> float:
    return min(1.0, math.sqrt(MAX_DETECTED_PIXELS / max(1, pixels)))


def _areas(tiles: _Tiles, context: int, image: Image) -> list[Box]:
    """Boxes round the tiles, with so many more on each side, and at least two along a line."""
    grown = cv2.dilate(tiles.view(np.uint8), np.ones((2 * context + 1, 2 * max(context, 2) + 1), np.uint8))
    boxes = [box.intersect(Box.of(image)) for box in changed_boxes(grown > 0)]
    return merge_boxes(boxes, CALL_PIXELS)


def _cost(areas: list[Box]) -> int:
    return sum(area.area + CALL_PIXELS for area in areas)


def _with_detail(image: Image, changed: _Tiles) -> _Tiles:
    """Leaves out plain areas. They cost time, and a lone line gets lost among a great deal of them."""
    if changed.mean() < _MUCH_CHANGE:
        return changed
    shifted = cv2.copyMakeBorder(image, 2, 0, 2, 0, cv2.BORDER_REPLICATE)[:-2, :-2]
    return changed & changed_tiles(image, np.asarray(shifted))


def _edges(image: Image) -> cv2.typing.MatLike:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return cv2.threshold(steps, THRESHOLD, 1, cv2.THRESH_BINARY)[1]
