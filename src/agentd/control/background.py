"""A thread that lasts as long as a `with` block."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def in_background(name: str, work: Callable[[threading.Event], None]) -> Iterator[None]:
    """`work` must return soon after its event is set."""
    leaving = threading.Event()
    thread = threading.Thread(target=work, args=(leaving,), name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()
