"""The overlay's process: `python -m agentd.overlay beside|over`. It ends when its stdin does."""

import contextlib
import json
import os
import pickle
import signal
import sys
import threading
import time

import cv2
from PySide6.QtCore import QMessageLogContext, QObject, Qt, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from agentd.overlay.director import Director
from agentd.overlay.layer import Layer, self_test
from agentd.overlay.messages import Reply
from agentd.overlay.native import exclude_from_capture
from agentd.perception.windows import OVERLAY_TITLE

_LINGER_S = 0.25  # long enough for the final status to be seen


class Inbox(QObject):
    """Reads on a thread, since Qt cannot watch a pipe on Windows."""

    arrived = Signal(object)

    def read(self) -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self.arrived.emit(pickle.load(sys.stdin.buffer))
        time.sleep(_LINGER_S)
        os._exit(0)


def main(mode: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(0)
    qInstallMessageHandler(_hear_qt)
    application = QApplication([OVERLAY_TITLE])
    director, inbox = Director(_reply, _proven_layer() if mode == "over" else None), Inbox()
    # Blocking, or pictures would pile up behind a slow screen.
    inbox.arrived.connect(director.apply, Qt.ConnectionType.BlockingQueuedConnection)
    threading.Thread(target=inbox.read, daemon=True).start()
    _reply(Reply.READY)
    os._exit(application.exec())  # Python cannot shut down around a thread that is reading stdin


def _proven_layer() -> Layer | None:
    layer = Layer()
    if fault := self_test(layer, lambda window: exclude_from_capture(int(window.winId()))):
        _reply(
            Reply.NOTICE, f"The layer over the game is off: {fault}. Showing only the panel beside the game."
        )
        return None
    return layer


def _reply(*items: object) -> None:
    with contextlib.suppress(OSError):  # the daemon is gone, and we are about to follow
        os.write(sys.stdout.fileno(), f"\n{json.dumps(items)}\n".encode())


def _hear_qt(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
    """Qt gives the cause before its fatal message, and would then abort with a core dump."""
    if kind == QtMsgType.QtFatalMsg:
        os._exit(1)
    if kind != QtMsgType.QtInfoMsg:
        sys.stderr.write(" ".join(message.split()) + "\n")
        sys.stderr.flush()


if __name__ == "__main__":
    main(sys.argv[1])
