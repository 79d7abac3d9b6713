"""Errors that reach the user as one message. Each names its cause and the remedy."""

import errno
import re
from typing import TypeVar

_Error = TypeVar("_Error", bound=BaseException)
_NO_MEMORY = re.compile(
    r"insufficient memory|out of memory|(failed to|cannot|can't|unable to) allocate|bad[_ ]alloc"
    r"|failed to map segment|cannot map zero-fill|can't start new thread|pthread_create failed",
    re.IGNORECASE,
)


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


def is_out_of_memory(error: BaseException | None) -> bool:
    """Native libraries say so only in words, and Python's wrappers bury those under errors of their own."""
    if error is None:
        return False
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return True
    return bool(_NO_MEMORY.search(str(error))) or is_out_of_memory(error.__cause__ or error.__context__)


def explain_shortage(error: BaseException) -> str | None:
    """The message for an error that comes from a lack of disk or memory."""
    if is_disk_full(error):
        return f"The disk is full ({error}). Free some space."
    if is_out_of_memory(error):
        return (
            "There is not enough memory. Close other programs or raise the memory limit (ulimit -v), "
            "or use a smaller image or window."
        )
    return None
