"""A connection to the X server that threads can share, and that fails with a message when the server dies."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from Xlib import error
from Xlib.display import Display

from agentd.errors import GameLostError

_HEADLESS = "or pass --headless to run the game on a private display"


class XConnection:
    def __init__(self) -> None:
        self._name = os.environ.get("DISPLAY", "")
        self._display = _connect(self._name)
        # A request without a reply may name a window that has just closed. The default is to print that.
        self._display.set_error_handler(lambda *_: None)
        self._lock = threading.RLock()
        self._open = True

    @contextmanager
    def use(self) -> Iterator[Any]:
        """The display, for this thread alone. It is untyped: python-xlib adds its extensions at run time."""
        with self._lock:
            if not self._open:
                raise self._lost()
            try:
                yield self._display
            except (error.ConnectionClosedError, OSError) as cause:
                self._open = False
                self._display.display.socket.close()
                raise self._lost() from cause

    def close(self) -> None:
        with suppress(GameLostError), self.use() as display:
            display.close()
            self._open = False

    def _lost(self) -> GameLostError:
        return GameLostError(f"The display {self._name} has closed. Start it and the game again.")


def _connect(name: str) -> Any:
    if os.environ.get("XDG_SESSION_TYPE") == "wayland" or os.environ.get("WAYLAND_DISPLAY"):
        raise GameLostError(
            "This is a Wayland session, where one program cannot see or drive another. "
            f"Log in to an X11 (Xorg) session, {_HEADLESS}."
        )
    if not name:
        raise GameLostError(f"There is no display (DISPLAY is not set). Run on a desktop, {_HEADLESS}.")
    try:
        with redirect_stdout(sys.stderr):  # python-xlib prints its warnings
            return Display(f"unix/{name}" if name.startswith(":") else name)  # never falls back to TCP
    except (error.DisplayError, error.ConnectionClosedError, OSError, OverflowError) as cause:
        reason = getattr(cause, "msg", cause)
        raise GameLostError(
            f"Cannot open the display {name} ({reason}). Check DISPLAY and XAUTHORITY, {_HEADLESS}."
        ) from cause
