"""Puts text and shapes together: buttons, plain text, controls without text, close buttons."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agentd.perception.controls.close_buttons import is_close_button
from agentd.perception.controls.edges import MAX_PIXELS, Edges
from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Kind, Looks
from agentd.perception.text.labels import Label

MAX_ICONS = 120
MAX_LOOSE_ICONS = 40
"""Of those, how many may be figures without a frame, which is what world art yields."""
_FRAMED, _LOOSE, _CLOSE = 0.8, 0.5, 0.9
_CROSSES = frozenset("xX×✕✖")
_BOX_LETTERS = frozenset("0OoD")
_LEAST_SIDE = 9
_SMALL_CONTROL = 48
_NEARLY_SQUARE = 1.7
_PICTURE = 0.04
# In heights of the text.
_TALLEST_BUTTON = 6
_WIDEST_MARGINS = 40
_LOWEST_FIELD = 1.5
_TALLEST_FIELD = 3.5
_CAPTION_REACH = 15


class Element(NamedTuple):
    box: Box
    text: str
    kind: Kind
    confidence: float
    anchor: Box
    """The text's own box, which stays put when a highlight comes and goes around it."""
    state: str | None = None
    looks: Looks = Looks()
    control: Box | None = None


class Outlined(NamedTuple):
    elements: list[Element]
    panels: list[Box]
    """Outlines that hold several elements."""


class Shapes(NamedTuple):
    """What needs no labels, and so can be found while they are read."""

    whole: Box
    factor: int
    edges: Edges
    outlines: list[Box]


def find_shapes(image: Image) -> Shapes:
    factor = math.ceil(math.sqrt(Box.of(image).area / MAX_PIXELS))
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if factor > 1:
        grey = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    edges = Edges(np.asarray(grey))
    return Shapes(Box.of(image), factor, edges, _distinct(edges.rectangles()))


def find_elements(shapes: Shapes, labels: Sequence[Label]) -> Outlined:
    whole, factor, edges, outlines = shapes
    small = [label._replace(box=_scaled(label.box, 1 / factor)) for label in labels]
    elements, panels = _layout(edges, outlines, small)
    return Outlined(
        [
            item._replace(box=_scaled(item.box, factor).intersect(whole), anchor=_scaled(item.anchor, factor))
            for item in elements
        ],
        [_scaled(panel, factor) for panel in panels],
    )


def _layout(edges: Edges, outlines: list[Box], labels: list[Label]) -> Outlined:
    labels = [
        _without_cross(edges, label, outlines) for label in labels if not _is_empty_box(label, outlines)
    ]
    crosses = [label.box for label in labels if label.text in _CROSSES]
    words = [label.box for label in labels if label.text not in _CROSSES]
    outlines = _not_inside(outlines, [box.grow(2) for box in words])
    blobs = edges.blobs(without=[box.grow(2) for box in words])
    closers = _closers(edges, outlines, _not_inside(blobs, words) + crosses, words)
    labels = [label for label in labels if all(label.box.share_inside(box) < 0.5 for box in closers)]
    texts = [label.box for label in labels]
    held = _inside(texts, outlines, 0.7).sum(axis=0)
    bare = [box for box, count in zip(outlines, held, strict=True) if not count]
    framed = _not_inside(_framed_icons(edges, _not_inside(bare, texts, 0.3), texts), closers)[:MAX_ICONS]
    loose = _not_inside(blobs, framed + closers + texts, 0.3)
    loose = [box for box, holds in zip(loose, _inside(texts, loose).sum(axis=0), strict=True) if not holds]
    loose = sorted(loose, key=lambda box: -edges.busyness(box) * math.sqrt(box.area))
    loose = loose[: min(MAX_LOOSE_ICONS, MAX_ICONS - len(framed))]
    single = [box for box, count in zip(outlines, held, strict=True) if count == 1]
    elements = [
        _with_outline(label, list(compress(single, around)), framed + closers, loose)
        for label, around in zip(labels, _inside(texts, single, 0.7), strict=True)
    ]
    buttons = [item.box for item in elements if item.kind is Kind.BUTTON]
    elements += [Element(box, "", Kind.CLOSE, _CLOSE, box) for box in closers]
    elements += [Element(box, "", Kind.ICON, _FRAMED, box) for box in framed]
    elements += [Element(box, "", Kind.ICON, _LOOSE, box) for box in _not_inside(loose, buttons)]
    return Outlined(elements, [box for box, count in zip(outlines, held, strict=True) if count > 1])


def _closers(edges: Edges, outlines: list[Box], figures: list[Box], words: list[Box]) -> list[Box]:
    found = [box for box in _not_inside(outlines, words) if is_close_button(edges, box)]
    found += [box for box in _not_inside(figures, found) if is_close_button(edges, box)]
    return _outermost(found)


def _without_cross(edges: Edges, label: Label, outlines: list[Box]) -> Label:
    """A boxed cross right beside a title is read as the title's first or last letter."""
    box, text = label.box, label.text
    if len(text) < 3 or _CROSSES.isdisjoint(text[0] + text[-1]):
        return label
    for cross in outlines:
        if cross.shared(box) and cross.width < box.width / 2 and is_close_button(edges, cross):
            if text[0] in _CROSSES and cross.x0 <= box.x0:
                return label._replace(box=box._replace(x0=cross.x1 + 1), text=text[1:].strip())
            if text[-1] in _CROSSES and cross.x1 >= box.x1:
                return label._replace(box=box._replace(x1=cross.x0 - 1), text=text[:-1].strip())
    return label


def _framed_icons(edges: Edges, outlines: list[Box], texts: list[Box]) -> list[Box]:
    """Small controls and pictures are one thing each; a larger, plain outline round others is a panel."""
    limit = min(edges.grey.shape)
    outlines = [box for box in outlines if _could_be_control(box, limit) or _is_field(box, texts)]
    areas = np.array([box.area for box in outlines])
    filled = areas @ _inside(outlines, outlines) - areas
    return _outermost(
        [box for box, area in zip(outlines, filled, strict=True) if _is_one_thing(edges, box, area)]
    )


def _could_be_control(box: Box, limit: int) -> bool:
    """A text field may be long; a thin strip is only the gap between two things."""
    shorter, longer = sorted((box.width, box.height))
    return _LEAST_SIDE <= shorter <= max(_SMALL_CONTROL, limit / 3) and longer <= 4 * shorter * math.log2(
        shorter / 4
    )


def _is_field(box: Box, texts: list[Box]) -> bool:
    """However long it is: it follows a caption, and has the room for one line of such text."""
    return any(
        box.y0 <= text.y0 <= text.y1 <= box.y1
        and 0 <= box.x0 - text.x1 <= _CAPTION_REACH * text.height
        and _LOWEST_FIELD * text.height <= box.height <= _TALLEST_FIELD * text.height
        for text in texts
    )


def _is_one_thing(edges: Edges, box: Box, filled: int) -> bool:
    """`filled` is the area of the outlines inside it."""
    shorter, longer = sorted((box.width, box.height))
    if not filled or longer <= min(_SMALL_CONTROL, _NEARLY_SQUARE * shorter):
        return True
    return filled < box.area / 3 and edges.busyness(box) > _PICTURE + filled / box.area / 2


def _with_outline(label: Label, outlines: list[Box], controls: list[Box], figures: list[Box]) -> Element:
    text = label.box
    outline = min(outlines, key=lambda box: box.area, default=None)
    if outline is None or outline.height > _TALLEST_BUTTON * text.height:
        return Element(text, label.text, Kind.TEXT, label.confidence, text)
    # A row that also holds a checkbox, or a bar across the window, has its centre on nothing in particular.
    beside = text.grow(2 * text.height)
    shared = any(outline.contains(box.centre) for box in controls) or any(
        outline.contains(box.centre) and not box.iou(beside) for box in figures
    )
    trusted = not shared and outline.width - text.width <= _WIDEST_MARGINS * text.height
    return Element(outline if trusted else text, label.text, Kind.BUTTON, label.confidence, text)


def _is_empty_box(label: Label, outlines: list[Box]) -> bool:
    """An unticked checkbox reads as a nought."""
    box = label.box
    square = label.text in _BOX_LETTERS and box.width > 0.7 * box.height
    return square and any(box.iou(outline) > 0.55 for outline in outlines)


def _inside(boxes: Sequence[Box], others: Sequence[Box], share: float = 0.8) -> NDArray[np.bool_]:
    """Boxes x others: whether that share of the box lies in the other."""
    a, b = np.array(boxes, np.int32).reshape(-1, 1, 4), np.array(others, np.int32).reshape(1, -1, 4)
    sides = np.maximum(0, np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]))
    area = (a[..., 2] - a[..., 0]) * (a[..., 3] - a[..., 1])
    return np.asarray(sides[..., 0] * sides[..., 1] >= share * area)


def _not_inside(boxes: list[Box], others: list[Box], share: float = 0.8) -> list[Box]:
    return [
        box
        for box, inside in zip(boxes, _inside(boxes, others, share).sum(axis=1), strict=True)
        if not inside
    ]


def _distinct(boxes: list[Box]) -> list[Box]:
    """The outer one of each double border."""
    boxes = sorted(set(boxes), key=lambda box: (-box.area, box))
    same = _inside(boxes, boxes) & _inside(boxes, boxes, 0.7).T
    return [box for box, repeat in zip(boxes, np.tril(same, -1).sum(axis=1), strict=True) if not repeat]


def _outermost(boxes: list[Box]) -> list[Box]:
    boxes = sorted(boxes, key=lambda box: -box.area)
    nested = np.tril(_inside(boxes, boxes, 0.7), -1).sum(axis=1)
    return [box for box, inner in zip(boxes, nested, strict=True) if not inner]


def _scaled(box: Box, factor: float) -> Box:
    x0, y0, x1, y1 = (side * factor for side in box)
    return Box(math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1))
