"""Hears input that goes to any window, through pynput and the X server's RECORD extension."""

import importlib
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from Xlib import X
from Xlib.error import ConnectionClosedError

from agentd.errors import AgentdError, GameLostError
from agentd.perception.windows.xconnection import XConnection

Hear = Callable[[Any, Any], None]
"""Takes a display for questions, and the event."""

_START_SECONDS = 10
_STOP_SECONDS = 1


@contextmanager
def overheard(last: int, hear: Hear) -> Iterator[None]:
    """Hears the kinds of event from KeyPress up to `last`, on a thread of its own."""
    with closing(XConnection()) as connection:
        with connection.use() as display:
            if not display.has_extension("RECORD"):
                raise AgentdError("This X server lacks the RECORD extension. Enable it in its settings.")
        recording = threading.Event()
        listener = _listener(last, hear, recording)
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


def _listener(last: int, hear: Hear, recording: threading.Event) -> Any:
    try:
        base: Any = importlib.import_module("pynput.keyboard._xorg").Listener  # opens the display
    except ImportError as error:
        cause = str(error).partition("\n")[0]
        raise AgentdError(f"pynput cannot be loaded ({cause}). Reinstall it.") from error

    # pynput's own callbacks name a key by layout and modifiers, and it says ready before it records.
    class Listener(base):  # type: ignore[misc]
        _EVENTS = X.KeyPress, last

        def _run(self) -> None:
            with suppress(ConnectionClosedError, OSError):  # the run itself reports a lost display
                super()._run()

        def _handler(self, reply: Any) -> None:
            recording.set()
            super()._handler(reply)

        def _handle_message(self, display: Any, event: Any, _injected: bool) -> None:
            hear(display, event)

    return Listener()
