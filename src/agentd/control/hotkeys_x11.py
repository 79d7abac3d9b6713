"""Grabs the keys. Those that it cannot have are heard as the server records them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from Xlib import X

from agentd.actuation.backends import open_backend
from agentd.actuation.keys import MODIFIERS
from agentd.control.chords import Chords
from agentd.control.grabs_x11 import grabbed
from agentd.control.overhearing_x11 import overheard


@contextmanager
def watch_keys(chords: Chords) -> Iterator[bool]:
    with closing(open_backend()) as backend:
        codes = {backend.key(name).code: name for name in chords.keys}
    plain = {
        code: name for code, name in codes.items() if name not in MODIFIERS and chords.claim(name, MODIFIERS)
    }

    def hear(_display: Any, event: Any) -> None:
        if name := codes.get(event.detail):
            chords.hear(name, event.type == X.KeyPress)

    with overheard(X.KeyRelease, hear), grabbed(plain, chords.claim) as complete:
        yield complete
