"""Keeps the display on. No setting is changed: each hold ends with the process, however that ends."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any

from agentd.control.background import in_background
from agentd.errors import GameLostError
from agentd.perception.windows.windll import UINT, load

_CONTINUOUS, _SYSTEM_REQUIRED, _DISPLAY_REQUIRED = 0x80000000, 0x1, 0x2
_RESET_SECONDS = 20
_SUSPEND = 5


def display_awake() -> AbstractContextManager[None]:
    """Enter and leave on one thread."""
    return _on_windows() if sys.platform == "win32" else _on_x11()


@contextmanager
def _on_windows() -> Iterator[None]:
    request = load("kernel32", {"SetThreadExecutionState": (UINT, UINT)}).SetThreadExecutionState
    request(_CONTINUOUS | _SYSTEM_REQUIRED | _DISPLAY_REQUIRED)
    try:
        yield
    finally:
        request(_CONTINUOUS)


@contextmanager
def _on_x11() -> Iterator[None]:
    from Xlib import X

    from agentd.perception.windows.xconnection import XConnection

    connection = XConnection()

    def reset(leaving: threading.Event) -> None:
        """A desktop's own screen locker ignores the suspension, and goes by the server's idle time."""
        with suppress(GameLostError):
            while True:
                with connection.use() as display:
                    display.force_screen_saver(X.ScreenSaverReset)
                    display.sync()
                if leaving.wait(_RESET_SECONDS):
                    return

    with closing(connection):
        with connection.use() as display:
            _suspend_screen_saver(display)
        with in_background("awake", reset):
            yield


def _suspend_screen_saver(display: Any) -> None:
    """And power saving, until this connection closes. python-xlib lacks the request."""
    from Xlib.protocol import rq

    class Suspend(rq.Request):
        _request = rq.Struct(rq.Card8("opcode"), rq.Opcode(_SUSPEND), rq.RequestLength(), rq.Card32("on"))

    if extension := display.query_extension("MIT-SCREEN-SAVER"):
        Suspend(display=display.display, opcode=extension.major_opcode, on=1)
        display.sync()
