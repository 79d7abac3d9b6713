"""JSON over HTTP to one server. It uses no proxy and follows no redirect, so pictures go nowhere else."""

import contextlib
import http.client
import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from agentd.errors import ModelError, UsageError
from agentd.inference.model import CallCancelledError, ModelCallError

KEY_VARIABLE = "AGENTD_API_KEY"
CONNECT_TIMEOUT_S = 5
RETRY_S = 0.2
MAX_REPLY_BYTES = 20_000_000
BUSY = (429, 502, 503)
"""llama-server answers 503 while it loads a model."""


class RefusedError(ModelError):
    """The server will never take this request."""


class AwayError(ModelCallError):
    """Nothing listens at the address."""


class BusyError(ModelCallError):
    """The server asks for patience."""


class Call:
    """The requests that make one answer, under one time limit. `cancel` is safe from any thread."""

    def __init__(self, url: str, timeout_s: float, patience_s: float = 0) -> None:
        """Waits up to `patience_s` for a server that is busy or restarting."""
        self._url, self._timeout_s = url, timeout_s
        began = time.perf_counter()
        self._deadline, self._patient_until = began + timeout_s, began + min(patience_s, timeout_s)
        self._ended = threading.Event()
        self._cancelled = False
        self._socket: socket.socket | None = None

    def request(self, path: str, body: object = None) -> Any:
        while True:
            try:
                return self._read(*self._exchange(path, body))
            except (AwayError, BusyError):
                if time.perf_counter() + 2 * RETRY_S >= self._patient_until:
                    raise
            self._ended.wait(RETRY_S)
            self._heed_end()

    def cancel(self) -> None:
        self._cancelled = True
        self._end()

    def _end(self) -> None:
        """llama-server drops the work of a client that has hung up."""
        self._ended.set()
        if connected := self._socket:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connected, socket.SHUT_RDWR)  # beneath TLS, which another thread is in

    def _heed_end(self) -> None:
        if self._cancelled:
            raise CallCancelledError
        if self._ended.is_set() or time.perf_counter() >= self._deadline:
            raise ModelCallError(
                f"The server at {self._url} gave no answer in {self._timeout_s:g} s. "
                "Raise the preset's `timeout_s` if need be."
            )

    def _exchange(self, path: str, body: object) -> tuple[int, bytes]:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        with self._connected() as connection:
            try:
                connection.request(method, urlsplit(self._url).path + path, content, _headers())
                with connection.getresponse() as response:
                    reply = response.status, response.read(MAX_REPLY_BYTES)
            except (OSError, http.client.HTTPException) as error:
                self._heed_end()
                raise ModelCallError(
                    f"The server at {self._url} broke off ({error!r:.100}). Check its log."
                ) from error
        self._heed_end()
        return reply

    @contextlib.contextmanager
    def _connected(self) -> Iterator[http.client.HTTPConnection]:
        address = urlsplit(self._url)
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        with contextlib.closing(kind(address.netloc, timeout=CONNECT_TIMEOUT_S)) as connection:
            try:
                connection.connect()
            except (OSError, UnicodeError) as error:
                raise AwayError(
                    f"Cannot reach the model server at {self._url} ({error}). "
                    "Start it, or correct the address."
                ) from error
            self._socket = connection.sock
            self._heed_end()
            connection.sock.settimeout(None)
            # A socket's own time limit starts anew with each byte.
            watchdog = threading.Timer(self._deadline - time.perf_counter(), self._end)
            watchdog.daemon = True
            watchdog.start()
            try:
                yield connection
            finally:
                watchdog.cancel()

    def _read(self, status: int, content: bytes) -> Any:
        if status == http.client.OK:
            try:
                return json.loads(content)
            except (ValueError, RecursionError) as error:
                raise ModelCallError(
                    f"The reply from {self._url} is cut off, or is not JSON ({content[:60]!r}). "
                    "Check the address, and the server's log."
                ) from error
        said = f"The server at {self._url} answered HTTP {status} ({_complaint(content)})."
        if status in BUSY:
            raise BusyError(f"{said} Try again when it is ready.")
        if status >= http.client.INTERNAL_SERVER_ERROR:
            raise ModelCallError(f"{said} Check its log.")
        if status in (http.client.UNAUTHORIZED, http.client.FORBIDDEN):
            raise ModelError(f"{said} Set {KEY_VARIABLE} to its key.")
        raise RefusedError(f"{said} Check the address, and that the preset suits the server's model.")


def _headers() -> dict[str, str]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    return {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})


def _complaint(content: bytes) -> str:
    text = content.decode(errors="replace")
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        text = str(json.loads(text)["error"]["message"])
    return " ".join(text.split())[:200].rstrip(".") or "no reason given"
