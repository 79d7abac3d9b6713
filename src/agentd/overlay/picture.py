"""The game's picture with its marks and the target."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from agentd.overlay.messages import View
from agentd.overlay.sheet import BACK
from agentd.perception.drawing import draw_legend, draw_marks, draw_thing
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Kind, Mark
from agentd.perception.regions import draw_regions
from agentd.run.status import Target

_CLEAR = 1
"""A grey that no mark is drawn in."""
_TARGET = (30, 20, 235)
_RIM = (255, 255, 255)
_UNNUMBERED = (230, 190, 90)
_ARM, _HOLE, _DOT = 13, 5, 2
_NUMBERS_APART = 36, 17
"""The least distance between two numbers, across and down. Any closer, they would hide the game."""


class GamePicture(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # so the text is not painted again
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._image: QImage | None = None
        self._view: View | None = None
        self._target: Target | None = None

    def show_pixels(self, pixels: Image) -> None:
        self._image = to_qimage(pixels, QImage.Format.Format_BGR888)
        self.update()

    def show_marks(self, view: View | None, target: Target | None) -> None:
        self._view, self._target = view, target
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if self._image is None or self._view is None:
                painter.fillRect(self.rect(), QColor(BACK))
                return
            painter.drawImage(self.rect(), self._image)
            painter.drawImage(self.rect(), marks_image(self._view, self._target, self.width(), self.height()))


def fitted(area: QRect, aspect: float) -> QRect:
    width = max(1, min(area.width(), round(area.height() * aspect)))
    height = max(1, min(area.height(), round(width / aspect)))
    return QRect(area.x() + (area.width() - width) // 2, area.y(), width, height)


@lru_cache(maxsize=2)  # the panel's and the layer's
def marks_image(view: View, target: Target | None, width: int, height: int) -> QImage:
    """Clear wherever nothing is drawn. Numbers keep their size, however small the picture."""
    scale = width / view.extent.width
    marks = [_scaled_mark(mark, scale) for mark in view.marks]
    chosen = None
    if target and target.mark is not None:
        marks = [mark for mark in marks if mark.id != target.mark]
        chosen = Mark(target.mark, _scaled(target.box, scale), "", Kind.TEXT)
    canvas, numbered = np.full((height, width, 3), _CLEAR, np.uint8), _well_spaced(marks)
    for mark in set(marks).difference(numbered):
        if mark.kind is Kind.THING:
            draw_thing(canvas, mark)
        else:
            cv2.rectangle(canvas, mark.box[:2], mark.box[2:], _UNNUMBERED)
    canvas = draw_marks(canvas, numbered, chosen)
    draw_legend(canvas, marks)
    draw_regions(canvas, [(words, _scaled(box, scale)) for words, box in view.sensors])
    if target:
        centre = _scaled(Box(*target.point, *target.point), scale)
        for shape in [centre.grow(_DOT)] if chosen else _cross(centre):  # a cross would hide the number
            shape.grow(1).crop(canvas)[:] = _RIM
            shape.crop(canvas)[:] = _TARGET
    alpha = (canvas != _CLEAR).any(axis=2).astype(np.uint8) * 255
    return to_qimage(np.dstack([canvas, alpha]), QImage.Format.Format_ARGB32)


def to_qimage(pixels: Image, layout: QImage.Format) -> QImage:
    data, (height, width, depth) = pixels.tobytes(), pixels.shape
    return QImage(data, width, height, width * depth, layout).copy()


def _well_spaced(marks: list[Mark]) -> list[Mark]:
    kept: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.part is None, mark.part, not mark.text, -mark.box.area)):
        near = Box(*mark.box[:2], *mark.box[:2]).grow(*_NUMBERS_APART)
        if not any(near.contains(Point(*other.box[:2])) for other in kept):
            kept.append(mark)
    return kept


def _cross(centre: Box) -> list[Box]:
    reach = (_ARM + _HOLE) // 2
    arms = [centre.shift(way * reach, 0).grow(_ARM - reach, 1) for way in (-1, 1)]
    return arms + [centre.shift(0, way * reach).grow(1, _ARM - reach) for way in (-1, 1)]


def _scaled_mark(mark: Mark, scale: float) -> Mark:
    track = tuple(Point(round(x * scale), round(y * scale)) for x, y in mark.track)
    return replace(mark, box=_scaled(mark.box, scale), track=track)


def _scaled(box: Box, scale: float) -> Box:
    return Box(*(round(value * scale) for value in box))
