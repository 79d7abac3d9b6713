"""Parts a picture into its scenery and the blobs in front of it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.geometry import Box, Image
from agentd.perception.motion import Levels, difference, strongest
from agentd.perception.things.scrolling import Shift

_CHANGE = 22
_STANDS_OUT = 42
_COARSE = 6
_SURROUNDINGS = 11
"""In coarse pixels. A thing is less than half as large as this square."""
_NOISE_CELL = 12
_NOISE_GAIN = 5.0
_MEMORY_RATE = 0.3
_NOISE_RATE = 0.25
_GHOST_EDGE = 6.0
_NEW_PICTURE = 0.35
"""If this share has changed, it is another screen."""
_LARGEST_AREA = 0.06
_LARGEST_SIDE = 0.5
_LARGEST_STILL_SIDE = 0.16
_LARGEST_REMAINS = 0.3
_REMAINS_FRAMES = 255
_COLOURS_THE_SURROUNDINGS = 400
"""With so many pixels, a remembered thing makes its own colour seem usual there."""
_EARLY_FRAMES = 360
_BOLD_GHOST = 55
_MOST_REMAINS = 2
_SMALLEST_STILL = 7
_SURVEY_EVERY = 7
_SQUARE = np.ones((3, 3), np.uint8)


class Blobs(NamedTuple):
    boxes: NDArray[np.float64]
    """x0, y0, x1, y1 for each."""
    colours: NDArray[np.float64]
    areas: NDArray[np.float64]


class Parted(NamedTuple):
    moving: Blobs
    """What was not there before."""
    standing: Blobs
    """What stands out from its surroundings, whether it moves or not."""
    mask: Levels
    """The pixels of both."""
    changed: Levels
    """Those of the moving ones."""
    is_upheaval: bool
    """Something has changed that is too large for a thing, as when a menu opens."""


class Scenery:
    """Remembers the picture without its things, and follows the camera."""

    def __init__(self, picture: Image) -> None:
        self._known, self._last = picture.copy(), picture
        height, width = picture.shape[:2]
        self._noise = np.zeros((max(1, height // _NOISE_CELL), max(1, width // _NOISE_CELL)), np.float32)
        self._taken = np.zeros((height, width), np.uint8)
        """Where what is remembered has turned out to be a thing: for how many more frames that holds."""
        self._frames = 0
        self._survey()

    def part(self, picture: Image, shift: Shift) -> Parted:
        self._frames += 1
        if any(shift):
            self._known, self._taken[:] = _shifted(self._known, shift, picture), 0
        if self._frames % _SURVEY_EVERY == 0 or (any(shift) and self._frames % 2):
            self._survey()
        excess, changed = _outside(picture, self._low, self._high), self._changed(picture, shift)
        if is_new := cv2.countNonZero(changed) > _NEW_PICTURE * changed.size:
            self._known, self._taken[:], changed[:], self._frames = picture.copy(), 0, 0, 0
        taken = _where_any(self._taken)
        left = changed & taken
        changed -= left
        ghosts = self._remove_ghosts(picture, changed)
        ghosts |= left
        self._taken -= taken & 1
        if not any(shift) and self._frames < _EARLY_FRAMES:  # only the first picture had things in it
            self._note_remains(picture, ghosts, changed)
        self._taken &= ~ghosts
        changed |= _where_any(self._taken)
        near = np.asarray(cv2.dilate(changed, _SQUARE), np.uint8)
        moving, large = _blobs(picture, excess, changed, near, _LARGEST_SIDE)
        # Slowly where the camera allows it, or a faint shadow would leave a trail.
        newer = (
            picture
            if any(shift)
            else cv2.addWeighted(self._known, 1 - _MEMORY_RATE, picture, _MEMORY_RATE, 0)
        )
        cv2.copyTo(newer, cv2.bitwise_not(near), self._known)
        cv2.copyTo(picture, ghosts, self._known)
        self._last = picture
        for box in large:
            self.absorb(box)
        standing = np.asarray(cv2.compare(excess, self._least_excess, cv2.CMP_GT), np.uint8)
        mask = np.asarray(cv2.bitwise_or(changed, standing), np.uint8)
        still = _standing_blobs(picture, excess, standing)
        return Parted(moving, still, mask, changed, is_new or bool(large))

    def absorb(self, box: Box) -> None:
        """Makes what is there now part of the scenery."""
        box.crop(self._known)[:], box.crop(self._taken)[:] = box.crop(self._last), 0

    def _note_remains(self, picture: Image, ghosts: Levels, changed: Levels) -> None:
        """A thing that has begun to move leaves a ghost behind. The rest of it has the ghost's colour."""
        if cv2.countNonZero(ghosts) < _SMALLEST_STILL:
            return
        outlines, _ = cv2.findContours(ghosts, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        for outline in sorted(outlines, key=len)[-_MOST_REMAINS:]:
            x, y, width, height = cv2.boundingRect(outline)
            rows, columns = np.nonzero(ghosts[y : y + height, x : x + width])
            if len(rows) < _SMALLEST_STILL:
                continue
            typical = np.argsort(self._known[rows + y, columns + x].sum(1))[len(rows) // 2]
            seed = int(columns[typical]) + x, int(rows[typical]) + y
            if np.abs(picture[seed[::-1]].astype(np.int16) - self._known[seed[::-1]]).max() < _BOLD_GHOST:
                continue  # a shadow on a tile of the scenery, more likely
            area = (
                Box(*seed, *seed).grow(round(_LARGEST_REMAINS * max(ghosts.shape))).intersect(Box.of(ghosts))
            )
            filled = np.zeros((area.height + 2, area.width + 2), np.uint8)
            flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | _REMAINS_FRAMES << 8
            within, alike = (seed[0] - area.x0, seed[1] - area.y0), (_CHANGE,) * 3
            size, _, _, (x, y, width, height) = cv2.floodFill(
                area.crop(self._known).copy(), filled, within, (0,), alike, alike, flags
            )
            is_enclosed = min(x, y, area.width - x - width, area.height - y - height) > 0
            if is_enclosed and 0.5 * width * height < size < _LARGEST_AREA * ghosts.size:
                # What has merely vanished, as a brick does, has not turned up again at its other end.
                around = Box(x, y, x + width, y + height).shift(area.x0, area.y0).grow(3)
                ahead = (
                    around.crop(picture)[around.crop(changed) > 0].astype(np.int16) - self._known[seed[::-1]]
                )
                if np.count_nonzero(np.abs(ahead).max(1) < _CHANGE) > 0.2 * min(
                    len(rows), 3 * min(width, height)
                ):
                    area.crop(self._taken)[:] |= filled[1:-1, 1:-1]

    def _survey(self) -> None:
        """Finds the range of colours around each place, and how far the texture strays from it."""
        picture, size = self._known, self._known.shape[1::-1]
        usual = cv2.medianBlur(np.ascontiguousarray(picture[::_COARSE, ::_COARSE]), _SURROUNDINGS)
        self._low, self._high = (
            np.asarray(cv2.resize(extreme(usual, _SQUARE), size, interpolation=cv2.INTER_NEAREST), np.uint8)
            for extreme in (cv2.erode, cv2.dilate)
        )
        excess = _outside(picture, self._low, self._high)
        rough = cv2.medianBlur(cv2.resize(excess, self._noise.shape[::-1], interpolation=cv2.INTER_AREA), 5)
        self._least_excess = cv2.resize(cv2.convertScaleAbs(rough, alpha=3, beta=_STANDS_OUT), size)

    def _changed(self, picture: Image, shift: Shift) -> Levels:
        if any(shift):
            # Farther layers scroll more slowly, and a shift by part of a pixel blurs every edge.
            across, down = (round(abs(step)) for step in shift)
            span = np.ones((down + 3, across + 3), np.uint8)
            anchor = 1 + across * (shift[0] < 0), 1 + down * (shift[1] < 0)
            low, high = (extreme(self._known, span, anchor=anchor) for extreme in (cv2.erode, cv2.dilate))
            levels = _outside(picture, low, high)
        else:
            levels = difference(picture, self._known)
        # Where a wide area keeps changing, the scenery itself is animated.
        cells = cv2.resize(levels, self._noise.shape[::-1], interpolation=cv2.INTER_AREA)
        cv2.accumulateWeighted(cv2.erode(cells, _SQUARE, iterations=2), self._noise, _NOISE_RATE)
        least = cv2.convertScaleAbs(
            cv2.dilate(self._noise, _SQUARE, iterations=2), alpha=_NOISE_GAIN, beta=_CHANGE
        )
        return np.asarray(cv2.compare(levels, cv2.resize(least, levels.shape[::-1]), cv2.CMP_GT), np.uint8)

    def _remove_ghosts(self, picture: Image, changed: Levels) -> Levels:
        """A ghost is the place that a remembered thing has left. Takes them out of `changed`."""
        ghosts = np.zeros_like(changed)
        if not len(where := _indices(changed)):
            return ghosts
        now, was, low, high = (
            image.reshape(-1, 3).take(where, 0)[None]
            for image in (picture, self._known, self._low, self._high)
        )
        blends_in = (_outside(now, low, high) < _CHANGE / 2) & (_outside(was, low, high) > _CHANGE)
        if cv2.countNonZero(self._taken) > _COLOURS_THE_SURROUNDINGS:
            reach = np.ones((_COARSE * _SURROUNDINGS // 2 * 2 + 1,) * 2, np.uint8)
            blends_in &= np.asarray(cv2.dilate(self._taken, reach)).ravel()[where] == 0
        changed.flat[where[blends_in[0]]] = 0
        # The outline of a ghost was sharper before than it is now.
        count, labels = cv2.connectedComponents(changed, connectivity=4)
        owners, votes, edges = np.asarray(labels, np.int32).ravel()[where], np.zeros(count), np.zeros(count)
        for step in (1, -1, changed.shape[1], -changed.shape[1]):
            beside = np.clip(where + step, 0, changed.size - 1)
            on_edge = changed.ravel()[beside] == 0
            outside = picture.reshape(-1, 3).take(beside, 0)[None]
            loss = difference(was, outside)[0].astype(np.int16) - difference(now, outside)[0]
            votes += np.bincount(owners[on_edge], loss[on_edge], count)
            edges += np.bincount(owners[on_edge], minlength=count)
        gone = where[(votes > _GHOST_EDGE * edges)[owners] | (owners == 0)]
        ghosts.flat[gone], changed.flat[gone] = 255, 0
        return ghosts


def _where_any(levels: Levels) -> Levels:
    return np.asarray(cv2.threshold(levels, 0, 255, cv2.THRESH_BINARY)[1], np.uint8)


def _indices(mask: Levels) -> NDArray[np.intp]:
    return np.flatnonzero(mask > 0)


def _shifted(known: Image, shift: Shift, picture: Image) -> Image:
    """What scrolls into view is taken as it is."""
    matrix = np.array([[1, 0, shift[0]], [0, 1, shift[1]]])
    moved = np.asarray(cv2.warpAffine(known, matrix, known.shape[1::-1], borderMode=cv2.BORDER_REPLICATE))
    across, down = (slice(0, int(step) + 1) if step >= 0 else slice(int(step) - 1, None) for step in shift)
    moved[:, across], moved[down] = picture[:, across], picture[down]
    return np.asarray(moved, np.uint8)


def _outside(picture: cv2.typing.MatLike, low: cv2.typing.MatLike, high: cv2.typing.MatLike) -> Levels:
    return strongest(cv2.max(cv2.subtract(picture, high), cv2.subtract(low, picture)))


def _blobs(
    picture: Image, excess: Levels, mask: Levels, joined: Levels, longest: float
) -> tuple[Blobs, list[Box]]:
    """Pixels that touch in `joined`, which is one pixel wider, are one blob. Also the boxes too large."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined, connectivity=8, ltype=cv2.CV_16U)
    where = _indices(mask)
    owners, pixels = np.asarray(labels).ravel()[where], picture.reshape(-1, 3).take(where, 0)
    areas = np.bincount(owners, minlength=count).astype(np.float64)
    weights = excess.ravel()[where] + 2.0 * _CHANGE  # pixels at the edge are partly scenery
    sums = np.stack([np.bincount(owners, channel * weights, count) for channel in (*pixels.T, 1)], 1)
    corners, sizes = np.asarray(stats[:, :2], np.float64), np.asarray(stats[:, 2:4], np.float64)
    boxes = np.hstack([corners + 1, corners + sizes - 1])
    is_large = (sizes.max(1) > longest * max(mask.shape)) | (sizes.prod(1) > _LARGEST_AREA * mask.size)
    kept = (areas > 0) & ~is_large
    large = [Box(*map(int, box)).grow(1) for box in boxes[is_large & (areas > 0)]]
    return Blobs(boxes[kept], sums[kept, :3] / sums[kept, 3:], areas[kept]), large


def _standing_blobs(picture: Image, excess: Levels, standing: Levels) -> Blobs:
    """Specks and thin lines are texture."""
    joined = np.asarray(cv2.dilate(standing, _SQUARE), np.uint8)
    blobs, _ = _blobs(picture, excess, standing, joined, _LARGEST_STILL_SIDE)
    sizes = blobs.boxes[:, 2:] - blobs.boxes[:, :2]
    kept = (blobs.areas >= np.maximum(_SMALLEST_STILL, 0.25 * sizes.prod(1))) & (sizes.min(1) >= 3)
    return Blobs(*(field[kept] for field in blobs))
