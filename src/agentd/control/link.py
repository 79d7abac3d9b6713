"""What the channel needs from each system. `agentd stop` imports this, so it has to stay light."""

import sys
from typing import Protocol

from agentd.errors import AgentdError, UsageError

LONGEST_MESSAGE = 4_000_000


class NoDaemonError(AgentdError):
    exit_code = 4


class Link(Protocol):
    """One connection, for one request and one reply. Each method may raise OSError."""

    @property
    def peer(self) -> int:
        """The process at the other end."""

    def send(self, message: bytes) -> None: ...

    def receive(self, seconds: float) -> bytes: ...

    def close(self) -> None: ...


class Door(Protocol):
    """Having it open is what makes a process the display's daemon. The system closes it however we end."""

    def accept(self, seconds: float) -> Link | None: ...

    def close(self) -> None: ...


def open_door() -> Door:
    if sys.platform == "win32":
        from agentd.control.link_win32 import PipeDoor

        return PipeDoor()
    else:  # noqa: RET505 - mypy follows platforms only through if and else
        from agentd.control.link_unix import SocketDoor

        return SocketDoor()


def connect() -> Link:
    if sys.platform == "win32":
        from agentd.control import link_win32 as system
    else:
        from agentd.control import link_unix as system
    return system.connect()


def already_running(pid: int, where: str) -> UsageError:
    return UsageError(
        f"Another agentd (pid {pid}) is already playing {where}, and two would fight over the mouse and "
        "keyboard. End it with `agentd stop`, or wait for it to finish."
    )
