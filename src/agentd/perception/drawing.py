"""The marked picture: a numbered outline on every mark."""

from collections.abc import Sequence

import cv2
import numpy as np

from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Kind, Mark

Colour = tuple[int, int, int]

_COLOURS: dict[Kind, Colour] = {
    Kind.TEXT: (200, 90, 0),
    Kind.BUTTON: (40, 125, 0),
    Kind.ICON: (170, 30, 140),
    Kind.CLOSE: (0, 95, 205),
    Kind.TAB: (40, 125, 0),
    **dict.fromkeys((Kind.CHECKBOX, Kind.SLIDER, Kind.TRACK, Kind.DROPDOWN, Kind.FIELD), (125, 125, 0)),
    Kind.THING: (150, 110, 70),
}
_PLAYER: Colour = (255, 86, 36)
_ORDERS: tuple[Colour, ...] = (0, 135, 235), (45, 50, 240), (220, 70, 175), (150, 160, 15)
_CHOSEN: Colour = (30, 20, 235)
_WHITE: Colour = (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.42
_BASE_HEIGHT = 720
_LARGE_ICON = 36
# What it costs for a tag to cover a pixel of each.
_OVER_ICON, _OVER_TEXT, _OVER_TAG = 1, 4, 16


def draw_marks(image: Image, marks: Sequence[Mark], chosen: Mark | None = None) -> Image:
    """A copy of the image. Each number goes on the side of its mark where it hides least."""
    picture = image.copy()
    zoom = max(1.0, min(image.shape[:2]) / _BASE_HEIGHT)
    line = round(zoom)
    shown = [mark for mark in marks if mark != chosen] + ([chosen] if chosen else [])
    taken = np.zeros(image.shape[:2], np.uint8)
    for mark in shown:
        if mark.kind is Kind.THING:
            draw_thing(picture, mark, line)
        else:
            _outline(picture, mark.box, *((_CHOSEN, 3 * line) if mark is chosen else (_colour(mark), line)))
        _reserve(taken, image, mark)
    for mark in shown:
        _tag(picture, taken, mark, _CHOSEN if mark is chosen else _colour(mark), zoom)
    return picture


def draw_thing(picture: Image, mark: Mark, line: int = 1) -> None:
    """In place: its track and its outline, which is bolder if steering is about it."""
    cv2.polylines(picture, [np.array(mark.track, np.int32).reshape(-1, 2)], False, _colour(mark), line)
    _outline(picture, mark.box, _colour(mark), line if mark.part is None else 2 * line)


def draw_legend(picture: Image, marks: Sequence[Mark]) -> None:
    """In place: what each colour of the things stands for, in the lower left corner."""
    bottom = len(picture)
    for _, mark in sorted({m.part: m for m in marks if m.part is not None}.items(), reverse=True):
        letters = _lettering(mark.state or "?", 1.0)
        height, width = letters.shape
        _print(picture, Box(0, bottom - height, width, bottom), letters, _colour(mark))
        bottom -= height


def _colour(mark: Mark) -> Colour:
    if mark.part is None:
        return _COLOURS[mark.kind]
    return _ORDERS[(mark.part - 1) % len(_ORDERS)] if mark.part else _PLAYER


def _outline(picture: Image, box: Box, colour: Colour, width: int) -> None:
    for step in range(1, width + 1):
        x0, y0, x1, y1 = box.grow(step)
        cv2.rectangle(picture, (x0, y0), (x1 - 1, y1 - 1), colour)


def _reserve(taken: Image, image: Image, mark: Mark) -> None:
    face = mark.box.grow(-2)
    if mark.is_outlined and face.crop(image).size:
        # Only the lettering counts: a button's empty end leaves no doubt whose number it holds.
        spread = np.ptp(face.crop(image), axis=0).max(axis=1)
        face.crop(taken)[:, spread > spread.max() / 2] = _OVER_TEXT
    elif not _is_large_icon(mark):
        area = mark.box.crop(taken)
        np.maximum(area, _OVER_ICON if mark.is_bare else _OVER_TEXT, out=area)


def _is_large_icon(mark: Mark) -> bool:
    """Its number goes inside. In a grid, one outside would seem to belong to the next cell."""
    return mark.kind is Kind.ICON and min(mark.box.width, mark.box.height) >= _LARGE_ICON


def _tag(picture: Image, taken: Image, mark: Mark, colour: Colour, zoom: float) -> None:
    digits = _lettering(str(mark.id), zoom)
    height, width = digits.shape
    places = [_onto(place, Box.of(picture)) for place in _places(mark, width, height)]
    place = min(places, key=lambda box: int(box.crop(taken).sum()))
    place.crop(taken)[:] = _OVER_TAG
    _print(picture, place, digits, colour)


def _print(picture: Image, place: Box, letters: Image, colour: Colour) -> None:
    patch = place.crop(picture)
    opacity = letters[: patch.shape[0], : patch.shape[1], None] / 255
    patch[:] = opacity * _WHITE + (1 - opacity) * colour


def _lettering(text: str, zoom: float) -> Image:
    """The text's coverage, cut to its ink and given a narrow border."""
    scale, thickness = _FONT_SCALE * zoom, round(zoom)
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    canvas = np.zeros((3 * height, width + 2 * height), np.uint8)
    cv2.putText(canvas, text, (height, 2 * height), _FONT, scale, (255,), thickness, cv2.LINE_AA)
    x, y, width, height = cv2.boundingRect(canvas)
    return Box(x, y, x + width, y + height).grow(2 * thickness, thickness).crop(canvas)


def _places(mark: Mark, width: int, height: int) -> list[Box]:
    """In order of preference."""
    x0, y0, x1, y1 = mark.box.grow(1)
    corners = [
        (x0 - width, y0),
        (x1, y0),
        (x0, y0 - height),
        (x0, y1),
        (x1 - width, y0 - height),
        (x1 - width, y1),
        (x1 - width, y0),
    ]
    if mark.is_outlined or _is_large_icon(mark):
        corners = [(x0, y0), (x1 - width, y0), *corners]
    return [Box(x, y, x + width, y + height) for x, y in corners]


def _onto(box: Box, bounds: Box) -> Box:
    box = box.shift(min(0, bounds.x1 - box.x1), min(0, bounds.y1 - box.y1))
    return box.shift(max(0, -box.x0), max(0, -box.y0))
