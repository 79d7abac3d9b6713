"""JSON over HTTP to one server. It uses no proxy and follows no redirect, so pictures go nowhere else."""

import contextlib
import functools
import json
import os
import re
import socket
import ssl
import threading
import time
from typing import Any

import httpx

from agentd.errors import ModelError, UsageError
from agentd.inference.model import CallCancelledError, ModelCallError, TooLongError

KEY_VARIABLE = "AGENTD_API_KEY"
CONNECT_TIMEOUT_S = 5
RETRY_S = 0.2
MAX_REPLY_BYTES = 20_000_000
BUSY = (429, 502, 503)
"""llama-server answers 503 while it loads a model."""
_OVERFLOW = re.compile(
    r"(exceed|greater than|maximum).{0,30}context|context.{0,30}(exceed|overflow)", re.IGNORECASE
)
LARGER_CONTEXT = (
    "Give the server a context of 8,192: with llama-server's --ctx-size, "
    "or as the context length in Ollama's or LM Studio's settings."
)
_answered_at: dict[str, str] = {}


class BadRequestError(ModelError):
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
                return self._read(*self._reach(path, body))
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

    def _reach(self, path: str, body: object) -> tuple[int, bytes]:
        """Windows takes `localhost` for IPv6, and needs 2 s to find that nothing listens there."""
        ipv4 = re.sub(r"(?i)^http://localhost(?=[:/]|$)", "http://127.0.0.1", self._url)
        *earlier, last = dict.fromkeys([_answered_at.get(self._url, ipv4), ipv4, self._url])
        for address in earlier:
            with contextlib.suppress(AwayError):
                return self._exchange(address + path, body)
        reply = self._exchange(last + path, body)
        _answered_at[self._url] = last
        return reply

    def _exchange(self, url: str, body: object) -> tuple[int, bytes]:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        # httpx's own time limits start anew with each byte.
        watchdog = threading.Timer(self._deadline - time.perf_counter(), self._end)
        watchdog.daemon = True
        watchdog.start()
        try:
            with (
                _client() as client,
                client.stream(
                    method, url, content=content, extensions={"trace": self._note_socket}
                ) as response,
            ):
                reply = response.status_code, _first_bytes(response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError) as error:
            raise AwayError(
                f"Cannot reach the model server at {self._url} ({error}). Start it, or correct the address."
            ) from error
        except httpx.HTTPError as error:
            self._heed_end()
            raise ModelCallError(
                f"The server at {self._url} broke off ({error!r:.100}). Check its log."
            ) from error
        finally:
            watchdog.cancel()
        self._heed_end()
        return reply

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        """httpx cannot cancel a request from another thread, so `_end` hangs up its socket."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
        elif event.endswith("send_request_headers.started"):
            self._heed_end()

    def _read(self, status: int, content: bytes) -> Any:
        if status == httpx.codes.OK:
            try:
                document = json.loads(content)
            except (ValueError, RecursionError) as error:
                raise ModelCallError(
                    f"The reply from {self._url} is cut off, or is not JSON ({content[:60]!r}). "
                    "Check the address, and the server's log."
                ) from error
            if not (isinstance(document, dict) and document.get("error")):  # LM Studio refuses with 200 too
                return document
        complaint = _complaint(content)
        said = f"The server at {self._url} answered HTTP {status} ({complaint})."
        if _OVERFLOW.search(complaint):
            raise TooLongError(f"{said} {LARGER_CONTEXT}")
        if status in BUSY:
            raise BusyError(f"{said} Try again when it is ready.")
        if status == httpx.codes.OK or status >= httpx.codes.INTERNAL_SERVER_ERROR:
            raise ModelCallError(f"{said} Check its log.")
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise ModelError(f"{said} Set {KEY_VARIABLE} to its key.")
        raise BadRequestError(f"{said} Check the address, and that the preset suits the server's model.")


def _client() -> httpx.Client:
    """Without `trust_env` it takes no proxy from the environment."""
    timeout = httpx.Timeout(None, connect=CONNECT_TIMEOUT_S)
    return httpx.Client(
        headers=_headers(), timeout=timeout, verify=_certificates(), trust_env=False, follow_redirects=False
    )


@functools.cache
def _certificates() -> ssl.SSLContext:
    """The system's, which may include a home network's own. Loading them is slow."""
    return ssl.create_default_context()


def _first_bytes(response: httpx.Response) -> bytes:
    content = bytearray()
    for chunk in response.iter_raw():
        content += chunk
        if len(content) >= MAX_REPLY_BYTES:
            break
    return bytes(content)


def _headers() -> dict[str, str]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    plain_json = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    return plain_json | ({"Authorization": f"Bearer {key}"} if key else {})


def _complaint(content: bytes) -> str:
    text = content.decode(errors="replace")
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        error = json.loads(text)["error"]
        text = error if isinstance(error, str) else str(error["message"])
    return " ".join(text.split())[:200].rstrip(".") or "no reason given"
