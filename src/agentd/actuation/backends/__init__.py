"""The input back ends. They send what they are told; every rule lives above them.

The release guard imports this package, so nothing here may import NumPy.
"""

import sys
from typing import NamedTuple, Protocol

from agentd.errors import GameLostError


class Switch(NamedTuple):
    """Something that goes down and comes up. Only the back end that made it knows what the fields mean."""

    kind: str
    code: int


class Backend(Protocol):
    """Called by one thread at a time. Points are in screen pixels."""

    def key(self, name: str) -> Switch:
        """The key at that place on a US keyboard."""

    def letter(self, letter: str) -> Switch:
        """The key that bears this letter in the current layout, or else the US one."""

    def button(self, name: str) -> Switch:
        """Left means the primary button, also for a left-handed user."""

    def wheel(self, down: bool, sideways: bool = False) -> Switch:
        """One notch. Sideways, down is to the right."""

    def spell(self, character: str) -> tuple[Switch, ...] | None:
        """What to hold for this character, modifiers first. None means: ask again in a moment."""

    def typing_locks(self) -> tuple[Switch, ...]:
        """The lock keys that are on, and would change what `spell` gives."""

    def modifiers_down(self) -> tuple[str, ...]:
        """Whoever holds them, the user included."""

    def send(self, switch: Switch, down: bool) -> None: ...

    def move_to(self, x: int, y: int) -> None: ...

    def move_by(self, dx: int, dy: int) -> None: ...

    def close(self) -> None: ...


def open_backend() -> Backend:
    if sys.platform == "win32":
        from agentd.actuation.backends.win32 import Win32Backend

        return Win32Backend()
    elif sys.platform == "darwin":  # noqa: RET505 - mypy follows platforms only through if and else
        raise GameLostError("agentd cannot send input on macOS. Run it on Windows, or on Linux with X11.")
    else:
        from agentd.actuation.backends.x11 import X11Backend

        return X11Backend()
