"""Our own network that boxes the controls on a frame. docs/detector.md is its card."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.networks import Network
from agentd.perception.change import changed_boxes, merge_boxes
from agentd.perception.geometry import Box, Image

STRIDE = 8
GROUPS = (("icon", "on", "off", "handle", "picture"), ("button", "dropdown", "slider", "field", "tab"))
"""A control of the first group may lie on one of the second."""
MAX_PIXELS = 1920 * 1200
MAX_BOXES = 200
LEAST_SCORE = 0.2
_FORMAT = "1"
_BLOCK = 32
"""The network takes sides that are a multiple of this."""
_REACH = 64
_LEAST_SIDE = 5
_MOST_OF_FRAME = 0.75
"""More than this, and the frame's own edge has passed for an outline."""

_Cells = NDArray[np.float32]


class Detection(NamedTuple):
    box: Box
    kind: str
    """One of GROUPS."""
    score: float
    """That there is a control."""
    certainty: float = 1.0
    """That it is of this kind."""


def load_network(name: str, threads: int | None = None) -> Network:
    path = Path(__file__).parent.with_name("models") / f"{name}.onnx"
    network = Network(path, threads=threads) if path.is_file() else None
    if network is None or network.metadata.get("format") != _FORMAT:
        raise ModelError(f"{path} is missing, or is from another version. Install agentd again.")
    return network


class Finder:
    def __init__(self) -> None:
        self._network = load_network("finder", threads=1)  # it runs beside the text
        self.cells: _Cells | None = None
        """The network's answer for the last picture."""

    def find(self, image: Image, changed: NDArray[np.bool_] | None = None) -> list[Detection]:
        """Given the tiles that changed since the last call, it looks again only around them."""
        factor = math.ceil(math.sqrt(Box.of(image).area / MAX_PIXELS))
        small = _shrunk(image, factor)
        if changed is None or self.cells is None:
            self.cells = self._look(small)
        else:
            for change in _apart(changed, factor):
                self._look_again(small, change, self.cells)
        return [
            found._replace(box=box)
            for cells, kinds in zip(self.cells, GROUPS, strict=True)
            for found in decode(cells, kinds, factor)
            if min((box := found.box.intersect(Box.of(image))).width, box.height) >= _LEAST_SIDE
            and box.area <= _MOST_OF_FRAME * Box.of(image).area
        ]

    def _look(self, image: Image) -> _Cells:
        """Groups x (score, kinds, distances to the four sides) x rows x columns."""
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(image, 0, -height % _BLOCK, 0, -width % _BLOCK, cv2.BORDER_CONSTANT)
        cells: _Cells = self._network.run(pixels=padded[None])[0]
        return cells

    def _look_again(self, image: Image, change: Box, cells: _Cells) -> None:
        blocks = Box(*(side // _BLOCK * _BLOCK for side in change))
        stale = blocks._replace(x1=blocks.x1 + _BLOCK, y1=blocks.y1 + _BLOCK).grow(_BLOCK)
        # Long controls need more context along their length.
        area = stale.grow(3 * _REACH, _REACH).intersect(Box.of(image))
        fresh = self._look(area.crop(image))
        stale = Box(*(max(0, side) // STRIDE for side in stale))
        source = stale.shift(-area.x0 // STRIDE, -area.y0 // STRIDE)
        stale.crop(cells.transpose(2, 3, 0, 1))[:] = source.crop(fresh.transpose(2, 3, 0, 1))


def _shrunk(image: Image, factor: int) -> Image:
    if factor == 1:
        return image
    return np.asarray(cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA))


def _apart(changed: NDArray[np.bool_], factor: int) -> list[Box]:
    """The changes, joined where one look at both costs less than two."""
    across, down = (factor * (reach + _BLOCK) for reach in (3 * _REACH, _REACH))
    boxes = merge_boxes([box.grow(across, down) for box in changed_boxes(changed)], 0)
    return [Box(*(side // factor for side in box.grow(-across, -down))) for box in boxes]


def decode(cells: _Cells, kinds: tuple[str, ...], factor: int) -> list[Detection]:
    """The surest cell and those that agree with it vote on a box, which then silences all cells under it."""
    rows, columns = np.nonzero(cells[0] >= LEAST_SCORE)
    values = cells[:, rows, columns].T
    scores, chances, sides = values[:, 0], values[:, 1:-4], values[:, -4:]
    points = (np.stack([columns, rows], axis=1) + 0.5) * STRIDE
    boxes = np.hstack([points - sides[:, :2], points + sides[:, 2:]])
    nearness, squares = scores[:, None] / (sides + STRIDE), scores[:, None] ** 2
    weighted_boxes = boxes * nearness  # a cell knows best where the sides near to it are
    weighted_chances = chances * squares
    left, found = np.argsort(-scores, kind="stable"), list[Detection]()
    while left.size and len(found) < MAX_BOXES:
        overlaps = _overlaps(boxes[left[0]], boxes[left])
        voters = left[overlaps > 0.5]
        box = weighted_boxes[voters].sum(axis=0) / nearness[voters].sum(axis=0)
        kind = weighted_chances[voters].sum(axis=0) / squares[voters].sum()
        corners = Box(*(round(side * factor) for side in box.tolist()))
        found.append(Detection(corners, kinds[kind.argmax()], float(scores[left[0]]), float(kind.max())))
        x, y = points[left].T
        under = (x >= box[0]) & (y >= box[1]) & (x < box[2]) & (y < box[3])
        left = left[1:][(~under & (overlaps < 0.4))[1:]]
    return found


def _overlaps(box: _Cells, others: _Cells) -> _Cells:
    (left, top, right, bottom), (x0, y0, x1, y1) = box.tolist(), others.T
    width, height = np.minimum(right, x1) - np.maximum(left, x0), np.minimum(bottom, y1) - np.maximum(top, y0)
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    return np.asarray(shared / ((right - left) * (bottom - top) + (x1 - x0) * (y1 - y0) - shared))
