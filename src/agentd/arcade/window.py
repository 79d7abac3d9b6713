"""Shows a game in a real window, by the window's own clock. It waits for nobody."""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import cv2
from PySide6.QtCore import QMessageLogContext, QRect, QSize, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import (
    QFocusEvent,
    QGuiApplication,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QRasterWindow,
)

from agentd.arcade.game import STEPS_A_SECOND, ArcadeGame, Pointer
from agentd.errors import AgentdError, UsageError
from agentd.folders import replacing

FORMAT = 1
_KEYS: dict[int, str] = {
    Qt.Key.Key_Left: "left",
    Qt.Key.Key_Right: "right",
    Qt.Key.Key_Up: "up",
    Qt.Key.Key_Down: "down",
    Qt.Key.Key_Space: "space",
}
_LONGEST_STALL_S = 5  # after a longer one, such as a laptop's sleep, the game does not catch up


class ArcadeWindow(QRasterWindow):
    """The left mouse button is Space."""

    def __init__(self, game: ArcadeGame, seconds: float | None, tally_file: Path | None) -> None:
        super().__init__()
        self._game, self._tally_file = game, tally_file
        self._last_step = max(1, round(seconds * STEPS_A_SECOND)) if seconds else sys.maxsize
        self._held: set[str] = set()
        self._tapped: set[str] = set()  # a tap between two steps counts for one
        self._pointer: Pointer = None
        self._began: float | None = None
        self._steps = self._frames = 0
        height, width = game.draw().shape[:2]
        self._size = QSize(width, height)
        # A turned game may be taller than the screen.
        self.resize(
            self._size.boundedTo(
                self._size.scaled(self.screen().availableSize(), Qt.AspectRatioMode.KeepAspectRatio)
            )
        )
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    def report(self) -> dict[str, object]:
        """`frames` is less than `steps` where the computer could not draw them all."""
        return {"format": FORMAT, "steps": self._steps, "frames": self._frames, "tally": self._game.tally()}

    def save(self) -> None:
        if self._tally_file:
            with replacing(self._tally_file) as draft:
                draft.write_text(json.dumps(self.report()) + "\n", encoding="utf-8")

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._began is None:
            self._began = time.perf_counter()
            self._timer.start(0)
        pixels = cv2.cvtColor(self._game.draw(), cv2.COLOR_BGR2BGRA)
        image = QImage(pixels.data, self._size.width(), self._size.height(), QImage.Format.Format_RGB32)
        with QPainter(self) as painter:
            painter.drawImage(QRect(0, 0, self.width(), self.height()), image)
        self._frames += 1

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (key := _KEYS.get(event.key())) and not event.isAutoRepeat():
            self._press(key)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._held.discard(_KEYS.get(event.key(), ""))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, size = event.position(), self._size
        self._pointer = int(at.x() * size.width() / self.width()), int(at.y() * size.height() / self.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._press("space")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._held.discard("space")

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._held.clear()

    def _press(self, key: str) -> None:
        self._held.add(key)
        self._tapped.add(key)

    def _advance(self) -> None:
        assert self._began is not None
        late = time.perf_counter() - self._began - self._steps / STEPS_A_SECOND
        if late > _LONGEST_STALL_S:
            self._began += late
        due = min(int((time.perf_counter() - self._began) * STEPS_A_SECOND) + 1, self._last_step)
        while self._steps < due:
            self._game.step(frozenset(self._held | self._tapped), self._pointer)
            self._tapped.clear()
            self._steps += 1
            if self._steps % STEPS_A_SECOND == 0:
                with suppress(OSError):  # on Windows, a reader of the file blocks its replacement
                    self.save()
        if self._steps == self._last_step:
            self.close()
            return
        self.update()
        rest = self._began + self._steps / STEPS_A_SECOND - time.perf_counter()
        self._timer.start(max(0, int(rest * 1000) + 1))


def show(game: ArcadeGame, title: str, seconds: float | None = None, tally_file: Path | None = None) -> None:
    """Returns once the window has been closed, or the time is up."""
    if sys.platform == "linux":
        if not os.environ.get("DISPLAY"):
            raise AgentdError(
                "There is no X display to open the game on. Use a desktop, or `agentd run --headless`."
            )
        os.environ["QT_QPA_PLATFORM"] = "xcb"  # agentd cannot see a Wayland window
    os.environ["QT_QPA_UPDATE_IDLE_TIME"] = "0"  # or Qt draws each frame 5 ms late
    cv2.setNumThreads(0)
    qInstallMessageHandler(_hear_qt)
    application = QGuiApplication(["agentd-arcade"])
    window = ArcadeWindow(game, seconds, tally_file)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: application.exit())
    try:
        window.save()  # a wrong path shows now, and not after the game
        window.setTitle(title)
        window.show()
        application.exec()
        window.save()
    except OSError as error:
        raise UsageError(f"Cannot write {tally_file}: {error.strerror}. Name another file.") from error


def _hear_qt(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
    """Qt gives the cause before its fatal message, and would then abort with a core dump."""
    if kind == QtMsgType.QtFatalMsg:
        os.write(2, b"agentd: The window could not be opened. `agentd doctor` says what is missing.\n")
        os._exit(AgentdError.exit_code)
    sys.stderr.write(f"{message}\n")
