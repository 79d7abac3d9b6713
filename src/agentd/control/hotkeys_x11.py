"""Grabs the keys. Those that it cannot have are heard through pynput, which records them from the server."""

import importlib
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from Xlib import X
from Xlib.error import ConnectionClosedError

from agentd.actuation.backends import open_backend
from agentd.actuation.keys import MODIFIERS
from agentd.control.chords import Chords
from agentd.control.grabs_x11 import grabbed
from agentd.errors import AgentdError, GameLostError
from agentd.perception.windows.xconnection import XConnection

_START_SECONDS = 10
_STOP_SECONDS = 1


@contextmanager
def watch_keys(chords: Chords) -> Iterator[bool]:
    with closing(open_backend()) as backend:
        codes = {backend.key(name).code: name for name in chords.keys}
    plain = {
        code: name for code, name in codes.items() if name not in MODIFIERS and chords.claim(name, MODIFIERS)
    }
    with _recorded(codes, chords.hear), grabbed(plain, chords.claim) as complete:
        yield complete


@contextmanager
def _recorded(codes: Mapping[int, str], hear: Callable[[str, bool], None]) -> Iterator[None]:
    with closing(XConnection()) as connection:
        with connection.use() as display:
            if not display.has_extension("RECORD"):
                raise AgentdError("This X server lacks the RECORD extension. Enable it in its settings.")
        recording = threading.Event()
        listener = _listener(codes, hear, recording)
        listener.start()
        if not recording.wait(_START_SECONDS):
            raise AgentdError("The X server does not let us hear keys. Check that it allows RECORD.")
        try:
            yield
        finally:
            # pynput's `stop` asks on the recording connection, which is deaf until the next key.
            with suppress(GameLostError), connection.use() as display:
                display.record_disable_context(listener._context)
                display.sync()
            threading.Thread.join(listener, _STOP_SECONDS)


def _listener(codes: Mapping[int, str], hear: Callable[[str, bool], None], recording: threading.Event) -> Any:
    try:
        base: Any = importlib.import_module("pynput.keyboard._xorg").Listener  # opens the display
    except ImportError as error:
        cause = str(error).partition("\n")[0]
        raise AgentdError(f"pynput cannot be loaded ({cause}). Reinstall it.") from error

    # pynput's own callbacks name a key by layout and modifiers, and it says ready before it records.
    class Listener(base):  # type: ignore[misc]
        def _run(self) -> None:
            with suppress(ConnectionClosedError, OSError):  # the run itself reports a lost display
                super()._run()

        def _handler(self, reply: Any) -> None:
            recording.set()
            super()._handler(reply)

        def _handle_message(self, _display: Any, event: Any, _injected: bool) -> None:
            if name := codes.get(event.detail):
                hear(name, event.type == X.KeyPress)

    return Listener()
