"""The overlay's process, as the daemon sees it. If it fails or freezes, the run goes on."""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import IO, Literal, Self, cast

import structlog

from agentd.children import last_words, module_command, start_child
from agentd.overlay.feed import Feed
from agentd.overlay.messages import Reply
from agentd.perception.observation import Frame, Observation
from agentd.run.status import Status

log = structlog.get_logger()

_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-randr0 libxcb-shape0 libxcb-sync1 libxcb-xfixes0 fonts-dejavu-core"
)
QT_REMEDY = (
    f"Install Qt's libraries (sudo apt-get install {_DEBIAN_PACKAGES})"
    if sys.platform == "linux"
    else "Reinstall PySide6-Essentials"
)
_PERIOD_S = 0.1
_CLOSE_S = 1.0


class OverlayLink:
    """A context manager. All four callbacks are called from its own threads."""

    def __init__(
        self,
        mode: Literal["beside", "over"],
        status: Callable[[], Status],
        view: Callable[[], tuple[Frame | None, Observation | None]],
        on_pause: Callable[[], None],
        on_stop: Callable[[], None],
    ) -> None:
        self._mode, self._status, self._view = mode, status, view
        self._on_pause, self._on_stop = on_pause, on_stop
        self._feed = Feed()
        self._process: subprocess.Popen[bytes] | None = None
        self._threads: list[threading.Thread] = []
        self._ready, self._leaving = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        try:
            chatter = tempfile.TemporaryFile()  # closed by `_listen`
            process = self._process = _start(self._mode, chatter)
        except OSError as error:
            log.warning(f"The overlay cannot start ({error}); the run goes on. Free some memory or disk.")
            return self
        self._threads = [
            threading.Thread(target=self._talk, args=(process,), name="overlay-out", daemon=True),
            threading.Thread(target=self._listen, args=(process, chatter), name="overlay-in", daemon=True),
        ]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        if self._process is None:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_S if self._ready.is_set() else 0)
        self._process.kill()  # also ends a write that is blocked on a frozen overlay
        self._process.wait()
        for thread in self._threads:
            thread.join(_CLOSE_S)

    def _talk(self, process: subprocess.Popen[bytes]) -> None:
        """The overlay ends when this pipe closes, which it also does if we are killed."""
        with contextlib.suppress(OSError), cast(IO[bytes], process.stdin) as pipe:
            last = False
            while not last and process.poll() is None:
                last = self._leaving.wait(_PERIOD_S)
                if self._ready.is_set() and (updates := self._feed.news(self._status(), *self._view())):
                    pipe.write(pickle.dumps(updates, pickle.HIGHEST_PROTOCOL))
                    pipe.flush()

    def _listen(self, process: subprocess.Popen[bytes], chatter: IO[bytes]) -> None:
        with chatter, cast(IO[bytes], process.stdout) as pipe:
            for line in pipe:
                self._obey(line)
            code = process.wait()
            if not self._leaving.is_set():
                self._explain(code, last_words(chatter))

    def _obey(self, line: bytes) -> None:
        try:
            reply = json.loads(line)
        except ValueError:  # a library printed something
            return
        match reply:
            case [Reply.READY]:
                self._ready.set()
            case [Reply.PAUSE]:
                self._on_pause()
            case [Reply.STOP]:
                self._on_stop()
            case [Reply.PICTURE, int(width)]:
                self._feed.picture_width = width
            case [Reply.NOTICE, str(text)]:
                log.warning(text)

    def _explain(self, code: int, cause: str) -> None:
        if code == 0:
            log.info("overlay_closed")
        elif self._ready.is_set() or not cause:
            log.warning("The overlay has ended; the run goes on without it.", status=code, cause=cause)
        else:
            log.warning(
                f"The overlay cannot start; the run goes on without it. {QT_REMEDY}, or pass --no-overlay.",
                cause=cause,
            )


def _start(mode: str, chatter: IO[bytes]) -> subprocess.Popen[bytes]:
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    if sys.platform == "linux":
        env["QT_QPA_PLATFORM"] = "xcb"  # the game's display, also inside a Wayland session
    return start_child(module_command("agentd.overlay", mode), chatter, env)
