"""The signals that ask agentd to stop, Ctrl+C among them."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def stop_signals(handle: Callable[[str], None]) -> Iterator[None]:
    """`handle` gets the reason. It runs as a signal handler, so it must take no lock."""

    def handler(number: int, _frame: object) -> None:
        handle(f"Stopped by {signal.Signals(number).name}.")

    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    heeded = [n for n in numbers if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN]  # nohup
    earlier = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)
