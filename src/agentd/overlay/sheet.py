"""Writes a column from the top down. Text is painted letter for letter, so markup can have no effect."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QTextLayout, QTextOption

BACK, CARD, LINE = "#12151c", "#1f2531", "#343c4d"
INK, DIM = "#eef1f6", "#a0aabb"
GREEN, AMBER, RED, BLUE = "#56d68a", "#f5c04e", "#ff7b72", "#6cb6ff"

LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
_LONGEST_TEXT = 600
_LEADING = 1.36
_RADIUS = 4


class Style(NamedTuple):
    colour: str = INK
    size: int = 0
    """Pixels above the sheet's own size."""
    bold: bool = False


BODY, FAINT, STRONG = Style(), Style(DIM), Style(bold=True)
SMALL, CAPTION = Style(DIM, -1), Style(DIM, -2, True)


class Sheet:
    """An area of the panel to write in. Without a painter it draws nothing, and only measures."""

    def __init__(self, area: QRect, size: int, painter: QPainter | None = None) -> None:
        self.area, self._size, self._painter = area, size, painter
        self.width, self.y = area.width(), 0
        self.line = round(size * _LEADING)

    @property
    def room(self) -> int:
        return self.area.height() - self.y

    def put(
        self,
        text: str,
        style: Style = BODY,
        x: int = 0,
        width: int | None = None,
        align: Qt.AlignmentFlag = LEFT,
    ) -> int:
        """Writes on the current line, and returns the x at which the text ends."""
        width, font = self.width - x if width is None else width, self._font(style)
        metrics = QFontMetrics(font)
        shown = metrics.elidedText(_one_line(text), Qt.TextElideMode.ElideRight, width)
        if self._painter:
            self._painter.setFont(font)
            self._painter.setPen(QColor(style.colour))
            flags = align | Qt.AlignmentFlag.AlignVCenter
            self._painter.drawText(self.rect(x, width, self.line), flags, shown)
        return x + metrics.horizontalAdvance(shown)

    def row(self, text: str, style: Style = BODY) -> None:
        self.put(text, style)
        self.y += self.line

    def wrap(self, text: str, style: Style, most: int, width: int | None = None) -> list[str]:
        """The last line holds all that is left, for `put` to shorten."""
        text, option = _one_line(text), QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout, starts = QTextLayout(text, self._font(style)), list[int]()
        layout.setTextOption(option)
        layout.beginLayout()
        while len(starts) < most and (line := layout.createLine()).isValid():
            line.setLineWidth((width or self.width) - 1)
            starts.append(2 * line.textStart())
        layout.endLayout()
        units = text.encode("utf-16-le")  # which is what Qt counts in
        ends = [*starts[1:], len(units)]
        return [units[a:b].decode("utf-16-le", "ignore") for a, b in zip(starts, ends, strict=False)]

    def paragraph(self, text: str, style: Style, most: int) -> None:
        for line in self.wrap(text, style, most):
            self.row(line, style)

    def fill(self, colour: str, x: int, width: int, height: int) -> None:
        if self._painter:
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(QColor(colour))
            self._painter.drawRoundedRect(self.rect(x, width, height), _RADIUS, _RADIUS)

    def measure(self, text: str, style: Style = BODY) -> int:
        return QFontMetrics(self._font(style)).horizontalAdvance(_one_line(text)) + 1

    def rect(self, x: int, width: int, height: int) -> QRect:
        return QRect(self.area.x() + x, self.area.y() + self.y, width, height)

    def _font(self, style: Style) -> QFont:
        font = QFont()
        font.setPixelSize(self._size + style.size)
        font.setBold(style.bold)
        return font


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text[:_LONGEST_TEXT]).split())
