"""Errors that reach the user as one message. Each names its cause and the remedy."""

import errno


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


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def disk_full(error: BaseException) -> str:
    return f"The disk is full ({error}). Free some space."
