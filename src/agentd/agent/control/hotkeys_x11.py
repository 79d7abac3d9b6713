"""Hears keys through pynput, which records them from the server, even while a game grabs the keyboard."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from Xlib import X
from Xlib.error import ConnectionClosedError, XError

from agentd.actuation.backends import open_backend
from agentd.errors import AgentdError
from agentd.perception.xconnection import XConnection

_START_SECONDS = 10
_STOP_SECONDS = 1


@contextmanager
def watch_keys(names: Sequence[str], hear: Callable[[str, bool], None]) -> Iterator[None]:
    with closing(open_backend()) as backend:
        codes = {backend.key(name).code: name for name in names}
    with closing(XConnection()) as connection, connection.use() as display:
        if not display.has_extension("RECORD"):
            raise AgentdError("This X server lacks the RECORD extension; enable it in the server's settings.")
    recording = threading.Event()
    listener = _listener(codes, hear, recording)
    listener.start()
    if not recording.wait(_START_SECONDS):
        raise AgentdError("The X server does not let us hear keys; check that it allows RECORD.")
    try:
        yield
    finally:
        listener.end()


def _listener(codes: Mapping[int, str], hear: Callable[[str, bool], None], recording: threading.Event) -> Any:
    try:
        from pynput.keyboard import _xorg  # opens the display
    except ImportError as error:
        cause = str(error).partition("\n")[0]
        raise AgentdError(f"pynput cannot be loaded ({cause}); reinstall it.") from error
    base: Any = _xorg.Listener

    # pynput's own callbacks name a key by layout and modifiers, and it says ready before it records.
    class Listener(base):  # type: ignore[misc]
        def _run(self) -> None:
            with suppress(ConnectionClosedError, OSError):  # the run itself reports a lost display
                super()._run()

        def _handler(self, reply: Any) -> None:
            recording.set()
            if self.running:
                super()._handler(reply)

        def _handle_message(self, _display: Any, event: Any, _injected: bool) -> None:
            if name := codes.get(event.detail):
                hear(name, event.type == X.KeyPress)

        def end(self) -> None:
            # Its `stop` asks on the recording connection, which the server does not read while it records.
            with suppress(ConnectionClosedError, XError, OSError):
                self._display_stop.record_disable_context(self._context)
                self._display_stop.flush()
            threading.Thread.join(self, _STOP_SECONDS)  # type: ignore[arg-type]

    return Listener()
