"""Errors that reach the user as one message. Each names its cause and the remedy."""

import errno
from typing import TypeVar

_Error = TypeVar("_Error", bound=BaseException)


class AgentdError(Exception):
    """A fault of ours, or of the machine."""

    exit_code = 1


class ModelError(AgentdError):
    """A model cannot be had or loaded."""


class UsageError(AgentdError):
    """A bad argument, config or input file."""

    exit_code = 2


class GameLostError(AgentdError):
    """The game was not found, crashed, closed early or cannot be captured."""

    exit_code = 4


def with_aside(error: _Error, text: str) -> _Error:
    """Adds what is for the user's eyes and for no record, such as the titles of other windows."""
    error.add_note(text)
    return error


def aside(error: BaseException) -> str:
    return "".join(f"\n{note}" for note in getattr(error, "__notes__", ()))


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def disk_full(error: BaseException) -> str:
    return f"The disk is full ({error}). Free some space."
