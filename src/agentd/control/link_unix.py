"""The channel on Linux: one socket for each display, in a folder that only its user can enter."""

import os
import re
import socket
import stat
import struct
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from agentd.control.link import LONGEST_MESSAGE, NoDaemonError, already_running
from agentd.errors import AgentdError, UsageError

assert sys.platform != "win32"

_WAIT_SECONDS = 5
_BACKLOG = 128
_LONGEST_HOST = 60  # a socket's whole path must fit in 104 bytes
_CREDENTIALS = struct.Struct("iII")


class SocketLink:
    """A message is one line."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection

    @property
    def peer(self) -> int:
        pid = 0
        if sys.platform == "linux":
            found = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            pid = int(_CREDENTIALS.unpack(found)[0])
        return pid

    def send(self, message: bytes) -> None:
        self._socket.settimeout(_WAIT_SECONDS)
        self._socket.sendall(message + b"\n")

    def receive(self, seconds: float) -> bytes:
        message, deadline = b"", time.perf_counter() + seconds
        while b"\n" not in message:
            if (left := deadline - time.perf_counter()) <= 0:
                raise TimeoutError
            self._socket.settimeout(left)
            if not (part := self._socket.recv(65536)) or len(message) > LONGEST_MESSAGE:
                raise ConnectionResetError
            message += part
        return message.partition(b"\n")[0]

    def close(self) -> None:
        self._socket.close()


class SocketDoor:
    def __init__(self) -> None:
        import filelock  # slow to import, and of no use to a command

        self._path = folder() / _name(os.environ.get("DISPLAY", ""))
        try:
            folder().mkdir(mode=0o700, exist_ok=True)
            _check_folder()
            # Held only from the look to the bind, so that of two daemons that start together one loses.
            with filelock.FileLock(folder() / "lock", timeout=_WAIT_SECONDS):
                self._socket = self._claim()
        except OSError as error:
            raise AgentdError(
                f"Cannot open the control channel {self._path} ({error}). Check that /tmp is writable."
            ) from error

    def accept(self, seconds: float) -> SocketLink | None:
        self._socket.settimeout(seconds)
        try:
            return SocketLink(self._socket.accept()[0])
        except TimeoutError:
            return None

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        self._socket.close()

    def _claim(self) -> socket.socket:
        if link := _dial(self._path):
            with closing(link):
                raise already_running(link.peer, f"on display {self._path.stem}")
        for stale in set(folder().glob("*.sock")) - set(_live_sockets()):
            stale.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        try:
            listener.bind(str(self._path))
            self._path.chmod(0o600)
            listener.listen(_BACKLOG)
        except OSError:
            listener.close()
            raise
        return listener


def folder() -> Path:
    """Beside the X server's own sockets: HOME, TMPDIR and XDG_RUNTIME_DIR differ between a user's shells."""
    return Path(f"/tmp/agentd-{os.geteuid()}")


def connect() -> SocketLink:
    """To the daemon on this display or, where no display is set, to the only one there is."""
    with suppress(FileNotFoundError):
        _check_folder()
    display = os.environ.get("DISPLAY", "")
    if display and (link := _dial(folder() / _name(display))):
        return link
    others = _live_sockets()
    if not display and len(others) == 1 and (link := _dial(others[0])):
        return link
    where = f" on display {display}" if display else ""
    if not others:
        raise NoDaemonError(f"No agentd is running{where}. Start one with `agentd run`.")
    names = ", ".join(path.stem for path in others)
    remedy = f"name its display, as in `DISPLAY={others[0].stem} agentd status`."
    if display:
        raise NoDaemonError(f"No agentd is running{where}. To reach one elsewhere ({names}), {remedy}")
    raise UsageError(f"agentd is running on several displays ({names}). To reach one, {remedy}")


def _name(display: str) -> str:
    host, _, number = display.rpartition(":")
    host = "" if host in ("unix", "unix/") else re.sub(r"[^a-z0-9.-]", "_", host.lower())
    return f"{host[-_LONGEST_HOST:]}:{re.sub(r'[^0-9]', '', number.partition('.')[0])[:9]}.sock"


def _check_folder() -> None:
    found = folder().lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise AgentdError(
            f"{folder()} is not a folder that is yours alone, so others could control agentd through it. "
            "Remove it (with sudo, if another user made it) and try again."
        )


def _live_sockets() -> list[Path]:
    live = []
    for path in sorted(folder().glob("*.sock")):
        with suppress(BlockingIOError):  # a frozen daemon whose queue is full
            if not (link := _dial(path)):
                continue
            link.close()
        live.append(path)
    return live


def _dial(path: Path) -> SocketLink | None:
    """None if nobody listens there, as after SIGKILL."""
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_WAIT_SECONDS)
    try:
        connection.connect(str(path))
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
    return SocketLink(connection)
