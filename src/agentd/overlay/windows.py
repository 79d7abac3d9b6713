"""What the overlay's windows share: they never take the keyboard, and are placed in real pixels."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from agentd.overlay.placement import Monitor, Spot
from agentd.perception.geometry import Box
from agentd.perception.windows import OVERLAY_TITLE


class QuietWindow(QWidget):
    def __init__(self, flags: Qt.WindowType = Qt.WindowType.Window) -> None:
        super().__init__(
            None, flags | Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowDoesNotAcceptFocus
        )
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle(OVERLAY_TITLE)

    def move_to(self, spot: Spot) -> None:
        box = spot.monitor.to_logical(spot.box)
        self.setGeometry(box.x0, box.y0, box.width, box.height)

    def real_box(self) -> Box:
        screen = self.screen()
        monitor = Monitor.from_logical(
            _box(screen.geometry()), _box(screen.geometry()), screen.devicePixelRatio()
        )
        return monitor.to_real(_box(self.geometry()))


def monitors() -> list[Monitor]:
    """The primary one first."""
    return [
        Monitor.from_logical(
            _box(screen.geometry()), _box(screen.availableGeometry()), screen.devicePixelRatio()
        )
        for screen in QGuiApplication.screens()
    ]


def _box(rect: QRect) -> Box:
    return Box(rect.x(), rect.y(), rect.x() + rect.width(), rect.y() + rect.height())
