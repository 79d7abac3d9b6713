"""Views for the finder, cut from a patchwork of screens, and what it should answer at each of their cells."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.controls.detector import GROUPS, STRIDE

KINDS = [kind for group in GROUPS for kind in group]
WIDTH, HEIGHT = 512, 384
FIELDS = 7
"""The kind (0 for none), the weights of the score and of the box, and the distances to the four sides."""

_Array = NDArray[Any]


def view(screens: _Array, controls: _Array, chance: np.random.Generator) -> tuple[_Array, _Array]:
    """From four screens, and for each its rows of kind (-1 for none) and box. It has other edges."""
    height, width = screens.shape[1:3]
    patchwork = cv2.vconcat([cv2.hconcat(list(screens[:2])), cv2.hconcat(list(screens[2:]))])
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)])
    rows = (controls + np.hstack([np.zeros((4, 1)), corners, corners])[:, None])[controls[..., 0] >= 0]
    zoom = np.ones(2) if chance.random() < 0.6 else chance.uniform(0.88, 1.3) * chance.uniform(0.92, 1.08, 2)
    size = np.round(np.array([WIDTH, HEIGHT]) / zoom).astype(int)
    x, y = chance.integers(patchwork.shape[1::-1] - size + 1)
    image = cv2.resize(patchwork[y : y + size[1], x : x + size[0]], (WIDTH, HEIGHT))
    boxes = (rows[:, 1:] - (x, y, x, y)) * np.tile((WIDTH, HEIGHT) / size, 2)
    if chance.random() < 0.15:
        image, boxes = cv2.flip(image, 1), boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (WIDTH, 0, WIDTH, 0)
    return image, _targets(rows[:, 0].astype(int), boxes.clip(0, (WIDTH, HEIGHT, WIDTH, HEIGHT)))


def _targets(kinds: _Array, boxes: _Array) -> _Array:
    """Groups x fields x rows x columns."""
    made = np.zeros((len(GROUPS), FIELDS, HEIGHT // STRIDE, WIDTH // STRIDE), np.float32)
    made[:, 1] = 1
    points = (np.indices(made.shape[2:]) + 0.5) * STRIDE
    for index in np.argsort(boxes[:, 1] - boxes[:, 3]):
        x0, y0, x1, y1 = boxes[index].tolist()
        if min(x1 - x0, y1 - y0) >= 5:
            near = np.s_[
                ..., int(y0) // STRIDE : -(-int(y1) // STRIDE), int(x0) // STRIDE : -(-int(x1) // STRIDE)
            ]
            group, kind = divmod(kinds[index], len(GROUPS[0]))
            _paint(made[group][near], points[near], kind + 1, (x0, y0, x1, y1))
    return made


def _paint(cells: _Array, points: _Array, kind: int, box: tuple[float, float, float, float]) -> None:
    (ys, xs), (x0, y0, x1, y1) = points, box
    across, down = abs(2 * xs - x0 - x1) / (x1 - x0), abs(2 * ys - y0 - y1) / (y1 - y0)
    # A long control looks the same all along.
    off = np.maximum(across * (0.7 if x1 - x0 > 2.5 * (y1 - y0) else 1), down)
    core = off <= max(0.6, off.min())
    inside = core | (np.maximum(across, down) < 1)
    # The rim is neither right nor wrong. A small control counts for more than its few cells.
    cells[1][inside] = 0.1 * (off[inside] > 0.85)
    cells[1][core] = max(0.4, 2.5 / np.sqrt(core.sum()))
    cells[0][core] = kind
    cells[2][inside] = np.where(core[inside], 1, 0.25) / core.sum()
    cells[3:, inside] = np.stack([xs - x0, ys - y0, x1 - xs, y1 - ys])[:, inside]
