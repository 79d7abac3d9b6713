"""Decides which of the overlay's windows show, and where."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from agentd.overlay.layer import Layer
from agentd.overlay.messages import Reply, Update, View
from agentd.overlay.native import tuck_under_game
from agentd.overlay.panel import Panel
from agentd.overlay.placement import TALL, WIDE, Monitor, place, place_alone
from agentd.overlay.windows import monitors
from agentd.perception.geometry import Box
from agentd.run.state import Pause
from agentd.run.status import Status

_TUCK_MS = 80  # the window manager has to show or raise the panel first
_NO_ROOM = (
    f"The overlay's panel is hidden: the game leaves no room for it. Leave {TALL.least[0] + 16} pixels free "
    f"beside the game or {WIDE.least[1] + 16} below it, or pass --no-overlay."
)


class Director(QObject):
    def __init__(self, reply: Callable[..., None], layer: Layer | None) -> None:
        super().__init__()
        self._reply, self._layer, self._panel = reply, layer, Panel()
        self._status = Status()
        self._view: View | None = None
        self._placed_for: tuple[Box, list[Monitor]] | None = None
        self._moved_by_user = self._said_no_room = False
        self._picture_width = 0
        self._tuck_soon = QTimer(self, singleShot=True, interval=_TUCK_MS)
        self._tuck_soon.timeout.connect(self._tuck)
        panel = self._panel
        panel.pause_button.clicked.connect(lambda: reply(Reply.PAUSE))
        panel.stop_button.clicked.connect(lambda: reply(Reply.STOP))
        panel.close_button.clicked.connect(QGuiApplication.quit)
        panel.touched.connect(self._tuck_soon.start)
        panel.dropped.connect(self._keep_users_place)
        panel.picture_resized.connect(self._ask_for_picture)

    def apply(self, updates: list[Update]) -> None:
        status, view = self._status, self._view
        for update in updates:
            if isinstance(update, Status):
                self._status = update
            elif isinstance(update, View):
                self._view = update
            else:
                self._panel.picture.show_pixels(update)
        if status is self._status and view is self._view:
            return
        if self._view is None:
            self._show_waiting()
        else:
            self._follow(self._view)
            self._show_layer(self._view)
        if status.state != self._status.state == "running":
            self._tuck_soon.start()  # which also lifts it over what the user had in front meanwhile
        self._panel.show_run(self._status, self._view)

    def _show_waiting(self) -> None:
        """The game may appear anywhere, so the panel stays at the bottom. A short start shows none."""
        panel = self._panel
        if self._status.state == "waiting" and not panel.isVisible() and (spot := place_alone(monitors()[0])):
            panel.setWindowFlag(Qt.WindowType.WindowStaysOnBottomHint)
            panel.move_to(spot)
            panel.show()
            panel.lower()

    def _follow(self, view: View) -> None:
        panel, screens = self._panel, monitors()
        if panel.windowFlags() & Qt.WindowType.WindowStaysOnBottomHint:
            panel.setWindowFlag(Qt.WindowType.WindowStaysOnBottomHint, False)  # this hides it
        # A popup is no reason to move: it opens above the panel.
        if panel.isVisible() and self._placed_for == (view.client, screens):
            return
        self._placed_for = view.client, screens
        if not (self._moved_by_user and self._is_clear(view, screens)):
            self._moved_by_user = False
            if (spot := place(view.extent, screens)) is None:
                self._stand_down()
                return
            panel.move_to(spot)
        panel.show()
        self._tuck_soon.start()

    def _is_clear(self, view: View, screens: list[Monitor]) -> bool:
        box = self._panel.real_box()
        return not box.intersect(view.extent).area and any(s.work.contains(box.centre) for s in screens)

    def _stand_down(self) -> None:
        self._panel.hide()
        if not self._said_no_room and self._layer is None:
            self._said_no_room = True
            self._reply(Reply.NOTICE, _NO_ROOM)

    def _keep_users_place(self) -> None:
        self._moved_by_user, self._placed_for = True, None
        if self._view:
            self._follow(self._view)

    def _show_layer(self, view: View) -> None:
        if self._layer is None:
            return
        status = self._status
        if status.state == "paused" and any(why in status.detail for why in (Pause.FOCUS, Pause.HIDDEN)):
            self._layer.hide()  # it would lie over another program
        else:
            self._layer.show_marks(view, status.target)

    def _tuck(self) -> None:
        if self._view and self._panel.isVisible():
            tuck_under_game(int(self._panel.winId()), self._view.client)

    def _ask_for_picture(self) -> None:
        picture = self._panel.picture
        width = round(picture.width() * picture.devicePixelRatio()) if self._panel.isVisible() else 0
        if width != self._picture_width:
            self._picture_width = width
            self._reply(Reply.PICTURE, width)
