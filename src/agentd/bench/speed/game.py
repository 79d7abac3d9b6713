"""The benchmark's game, a window of up to 1080p. It logs what it draws and receives, by its own clock.

python -m agentd.bench.speed.game menus|still|flashes|rounds TITLE LOG
"""

import json
import os
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from agentd.bench.speed.menus import SIZE, menus
from agentd.perception.geometry import Point

_FRAME_MS = 16
_CALM_MS = (250, 350)
_UNANSWERED_MS = 1000
_SYLLABLES = ("ba", "dor", "el", "fin", "gar", "ho", "ith", "ka", "lun", "mer", "no", "pra", "sil", "tur")
_WAYS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_CENTRED = Qt.AlignmentFlag.AlignCenter


class _Window(QWidget):
    def __init__(self, title: str, log: Path, size: tuple[int, int]) -> None:
        super().__init__(None, Qt.WindowType.FramelessWindowHint)
        self._log = log.open("w", buffering=1)
        self.setWindowTitle(title)
        self.setGeometry(QGuiApplication.primaryScreen().geometry().intersected(QRect(0, 0, *size)))

    def _note(self, event: str) -> None:
        self._log.write(json.dumps({"format": 1, "event": event, "time": time.perf_counter()}) + "\n")


class MenuGame(_Window):
    def __init__(self, title: str, log: Path) -> None:
        super().__init__(title, log, SIZE)
        self._menus, self._pointer = deque(menus()), Point(-1, -1)
        self.setMouseTracking(True)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as pen:
            font = pen.font()
            font.setPixelSize(26)
            pen.setFont(font)
            pen.setPen(QColor("white"))
            pen.fillRect(self.rect(), QColor("#20304a"))
            for words, box in self._menus[0].buttons.items():
                place = QRect(box.x0, box.y0, box.width, box.height)
                pen.fillRect(place, QColor("#6088c0" if box.contains(self._pointer) else "#4a6a9a"))
                pen.drawText(place, _CENTRED, words)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = Point(round(event.position().x()), round(event.position().y()))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        buttons, wanted = self._menus[0]
        is_right = buttons[wanted].contains(self._pointer)
        self._note("right" if is_right else "wrong")
        self._menus.rotate(-is_right)


class TrialGame(_Window):
    def __init__(self, mode: str, title: str, log: Path) -> None:
        super().__init__(title, log, (1920, 1080))
        self._mode, self._luck = mode, random.Random(1)
        self._danger, self._sprite, self._screens = False, self._part(0, 0.85, 0.06, 0.1), 0
        self._ball, self._way = QRect(), 0
        """In a fight, the sprite goes by the arrow keys under a falling ball, until Return is pressed."""
        self._deal()
        self._fight = self._timer(self._fight_on)
        self._flasher = self._timer(self._flash)
        if mode == "flashes":
            self._timer(self._walk).start(_FRAME_MS)
            self._flasher.start(_UNANSWERED_MS)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as pen:
            font = pen.font()
            font.setPixelSize(self.height() // 36)
            pen.setFont(font)
            pen.setPen(QColor("white"))
            pen.fillRect(self.rect(), QColor("#20304a"))
            pen.fillRect(self._sprite, QColor("#e0a030"))
            if self._fight.isActive():
                pen.fillRect(self._ball, QColor("white"))
                return
            pen.fillRect(self._part(0.8, 0.2, 0.1, 0.15), QColor("#ff00ff" if self._danger else "#20304a"))
            for words, box in self._buttons.items():
                pen.fillRect(box, QColor("#4a6a9a"))
                pen.drawText(box, _CENTRED, words)
            for words, box in self._lines.items():
                pen.drawText(box, _CENTRED, words)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self._danger and not event.isAutoRepeat():
            self._note("key")
            self._flash()
        elif event.key() == Qt.Key.Key_Return:
            self._fight.stop()
            self.update()
        self._way = _WAYS.get(event.key(), self._way)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if _WAYS.get(event.key()) == self._way and not event.isAutoRepeat():
            self._way = 0

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_menu = self._mode == "rounds" and not self._fight.isActive()
        if is_menu and self._buttons[self._wanted].contains(event.position().toPoint()):
            self._note(self._wanted.lower())
            if self._wanted == "Fight":
                self._fight.start(_FRAME_MS)
            self._screens += 1
            self._deal()
            self.update()

    def _deal(self) -> None:
        """A screen that has not been seen before, with the one button that works in any row."""
        self._wanted = ("Fight", "Collect")[self._screens % 2]
        names = [self._wanted, *(self._word().title() for _ in range(4))]
        self._luck.shuffle(names)
        x = self._luck.uniform(0.05, 0.15)
        self._buttons = {name: self._part(x, 0.2 + 0.12 * row, 0.2, 0.07) for row, name in enumerate(names)}
        self._lines = {f"Wins {self._screens // 2}": self._part(0.8, 0.02, 0.2, 0.06)}
        for row in range(5):
            line = f"{self._word().title()} of {self._word()} {self._luck.randrange(10_000)}"
            self._lines[line] = self._part(0.4, 0.2 + 0.12 * row, 0.35, 0.07)

    def _flash(self) -> None:
        """The danger stays until it is answered. Its uneven times fall anywhere within a tick."""
        self._danger = not self._danger
        self._note("danger" if self._danger else "calm")
        self.repaint(self._part(0.8, 0.2, 0.1, 0.15))
        self._flasher.start(_UNANSWERED_MS if self._danger else self._luck.randint(*_CALM_MS))

    def _walk(self) -> None:
        before = QRect(self._sprite)
        self._sprite.moveLeft((before.x() + 6) % self.width())
        self.update(before.united(self._sprite))

    def _fight_on(self) -> None:
        before = QRect(self._sprite), QRect(self._ball)
        self._sprite.moveLeft(
            min(max(self._sprite.x() + 12 * self._way, 0), self.width() - before[0].width())
        )
        self._ball.translate(0, 8)
        if not self._ball.intersects(self.rect()) or self._ball.intersects(self._sprite):
            self._ball = self._part(self._luck.uniform(0.2, 0.8), 0, 0.015, 0.025)
        for box in (*before, self._sprite, self._ball):
            self.update(box)

    def _word(self) -> str:
        return "".join(self._luck.choices(_SYLLABLES, k=3))

    def _part(self, x: float, y: float, width: float, height: float) -> QRect:
        across, down = self.width(), self.height()
        return QRect(round(x * across), round(y * down), round(width * across), round(height * down))

    def _timer(self, work: Callable[[], None]) -> QTimer:
        timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(work)
        return timer


def _end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    application = QApplication([])
    kind, where = sys.argv[1], (sys.argv[2], Path(sys.argv[3]))
    game = MenuGame(*where) if kind == "menus" else TrialGame(kind, *where)
    game.show()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    application.exec()
