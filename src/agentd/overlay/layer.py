"""The click-through layer over the game, and the test that it must pass before it is shown."""

from collections.abc import Callable

import mss
from mss.exception import ScreenShotError
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QBitmap, QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from agentd.overlay.messages import View
from agentd.overlay.picture import marks_image
from agentd.overlay.placement import Spot, monitor_of
from agentd.overlay.windows import QuietWindow, monitors
from agentd.perception.geometry import Box
from agentd.run.status import Target

Exclude = Callable[[QWidget], None]
"""Asks the system to leave a window out of screen captures."""

_MARKER, _BACKDROP = (255, 0, 255), (0, 255, 0)
_MARKER_SIZE = 16
_TOLERANCE = 60  # colour profiles and night light
_LOOK_MS, _LOOKS_TO_APPEAR, _LOOKS_TO_VANISH = 30, 60, 10


class Layer(QuietWindow):
    """A mask makes it see-through. Windows may not exclude a translucent window, nor X11 blend one."""

    def __init__(self) -> None:
        kind = Qt.WindowType
        super().__init__(
            kind.Tool
            | kind.WindowStaysOnTopHint
            | kind.WindowTransparentForInput
            | kind.X11BypassWindowManagerHint
        )
        self._image = QImage()

    def show_marks(self, view: View, target: Target | None) -> None:
        if not (view.marks or view.sensors or target):  # to Qt an empty mask means the whole window
            self.hide()
            return
        self.move_to(Spot(monitor_of(view.extent, monitors()), view.extent))
        self.show_image(marks_image(view, target, self.width(), self.height()))

    def show_image(self, image: QImage) -> None:
        if image is not self._image:
            self._image = image
            self.setMask(QBitmap.fromImage(image.createAlphaMask()))
            self.update()
        self.setVisible(not self.mask().isEmpty())

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)


def self_test(layer: Layer, exclude: Exclude) -> str | None:
    """Why the layer must not be used, or None once a capture has shown what lies behind it."""
    monitor, backdrop = monitors()[0], Layer()
    work = monitor.work
    spot = Spot(monitor, Box(work.x1 - _MARKER_SIZE, work.y1 - _MARKER_SIZE, work.x1, work.y1))
    try:
        # Unless the marker is seen first, its absence would prove nothing.
        for window, colour in ((backdrop, _BACKDROP), (layer, _MARKER)):
            _show_square(window, spot, colour)
            if not _captured(spot.box, colour, _LOOKS_TO_APPEAR):
                return "its test marker could not be seen"
        exclude(layer)
        if _captured(spot.box, _BACKDROP, _LOOKS_TO_VANISH):
            return None
        if _captured(spot.box, _MARKER, 1):
            return "it shows in screen captures here, so agentd would read its own marks"
        return "it hides the game from screen captures here"
    except ScreenShotError as error:
        return f"the screen could not be captured ({error})"
    finally:
        layer.hide()
        backdrop.hide()


def _show_square(window: Layer, spot: Spot, colour: tuple[int, int, int]) -> None:
    window.move_to(spot)
    square = QImage(window.size(), QImage.Format.Format_ARGB32)
    square.fill(QColor(*colour))
    window.show_image(square)


def _captured(box: Box, colour: tuple[int, int, int], looks: int) -> bool:
    """Whether the colour shows in that box, in a capture that is made the way the daemon makes them."""
    with mss.MSS() as grabber:
        for _ in range(looks):
            loop = QEventLoop()
            QTimer.singleShot(_LOOK_MS, loop.quit)
            loop.exec()
            seen = grabber.grab((box.x0, box.y0, box.x1, box.y1)).pixel(box.width // 2, box.height // 2)
            if all(abs(a - b) <= _TOLERANCE for a, b in zip(seen, colour, strict=True)):
                return True
    return False
