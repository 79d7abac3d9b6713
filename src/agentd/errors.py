"""Errors that reach the user as one message. Each names its cause and the remedy."""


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
