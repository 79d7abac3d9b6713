"""The window beside the game. It has no frame, so it moves and resizes itself."""

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QPushButton

from agentd.overlay.arrangement import arrange
from agentd.overlay.messages import View
from agentd.overlay.picture import GamePicture, fitted
from agentd.overlay.placement import TALL, WIDE
from agentd.overlay.sections import CLOSE_SIZE
from agentd.overlay.sheet import BACK, DIM, INK, LINE, Sheet
from agentd.overlay.windows import QuietWindow
from agentd.run.state import Pause
from agentd.run.status import Status, Target

PAUSE_COLOUR, STOP_COLOUR = "#2f5d9b", "#a8322f"
_USUAL_ASPECT = 16 / 9
_GRIP = 14
_BUTTON_STYLE = """
QPushButton {{ background: {face}; color: {ink}; border: none; border-radius: 5px; font: bold {size}px; }}
QPushButton:hover {{ border: 1px solid {ink}; }}
QPushButton:pressed, QPushButton:disabled {{ background: {line}; }}
"""


class Panel(QuietWindow):
    touched = Signal()
    """The user has pressed on it. That raises the panel, so it has to go below the game again."""
    dropped = Signal()
    """The user has moved or resized it."""
    picture_resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(TALL.least[0], WIDE.least[1])
        self.picture = GamePicture(self)
        self.pause_button = self._button("Pause", PAUSE_COLOUR, INK, 14)
        self.stop_button = self._button("Stop", STOP_COLOUR, INK, 14)
        self.close_button = self._button("×", BACK, DIM, 17)
        self._status, self._aspect = Status(), _USUAL_ASPECT
        self._last_target: Target | None = None
        self._grabbed: tuple[QPoint, QRect, bool] | None = None
        self._arrange()

    def show_run(self, status: Status, view: View | None) -> None:
        # A step's target stays on show beside its verdict, but never beside another step's.
        earlier = self._last_target if status.step == self._status.step else None
        self._status, self._last_target = status, status.target or earlier
        self._aspect = view.extent.width / view.extent.height if view else _USUAL_ASPECT
        # A pause for lost focus ends by itself, and the button would add the user's own to it.
        resumes = status.state == "paused" and any(why in status.detail for why in (Pause.USER, Pause.MOUSE))
        self.pause_button.setText("Resume" if resumes else "Pause")
        for button in (self.pause_button, self.stop_button):
            button.setEnabled(status.state != "ended")
        self.picture.show_marks(view, status.target)
        self._arrange()
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(LINE))
            painter.fillRect(self.rect().adjusted(1, 1, -1, -1), QColor(BACK))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(DIM))
            for inset in (6, 10):
                painter.drawLine(
                    self.width() - inset, self.height() - 2, self.width() - 2, self.height() - inset
                )
            for name, write in self._arrangement.writers.items():
                write(Sheet(self._arrangement.areas[name], self._arrangement.text_size, painter))

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        resizing = at.x() > self.width() - _GRIP and at.y() > self.height() - _GRIP
        self._grabbed = event.globalPosition().toPoint(), self.geometry(), resizing
        self.touched.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            start, before, resizing = self._grabbed
            way = event.globalPosition().toPoint() - start
            self.setGeometry(before.adjusted(0, 0, way.x(), way.y()) if resizing else before.translated(way))

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        grabbed, self._grabbed = self._grabbed, None
        if grabbed and grabbed[1] != self.geometry():
            self.dropped.emit()

    def _button(self, text: str, face: str, ink: str, size: int) -> QPushButton:
        button = QPushButton(text, self)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.setStyleSheet(_BUTTON_STYLE.format(face=face, ink=ink, line=LINE, size=size))
        button.pressed.connect(self.touched)
        return button

    def _arrange(self) -> None:
        self._arrangement = arrange(self.size(), self._aspect, self._status, self._last_target)
        areas = self._arrangement.areas
        row, header = areas["buttons"], areas["header"]
        rest = (row.width() + self._arrangement.gap) // 2
        self.pause_button.setGeometry(row.adjusted(0, 0, -rest, 0))
        self.stop_button.setGeometry(row.adjusted(rest, 0, 0, 0))
        self.close_button.setGeometry(header.right() - CLOSE_SIZE + 3, header.y() - 1, CLOSE_SIZE, CLOSE_SIZE)
        self.picture.setGeometry(fitted(areas["picture"], self._aspect) if "picture" in areas else QRect())
        self.picture_resized.emit()
