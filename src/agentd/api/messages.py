"""What a script and the process of its run tell each other. Requests are JSON, and replies pickles."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from agentd.api.values import Result


@dataclass(frozen=True)
class Request:
    """Each of the four calls gets one reply: a value, an error to raise, or `Ended`."""

    name: Literal["start", "do", "reach", "holds", "look", "withdraw", "leave", "fail", "stop"]
    arguments: tuple[object, ...] = ()

    def line(self) -> bytes:
        return json.dumps([self.name, *self.arguments], default=_plain).encode() + b"\n"

    @classmethod
    def of(cls, line: bytes) -> "Request":
        """Raises ValueError for a line that was cut off."""
        name, *arguments = json.loads(line)
        return cls(name, tuple(arguments))


def _plain(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # numpy's numbers
        return value.tolist()
    raise TypeError(f"agentd takes strings, numbers, lists and dicts, not {type(value).__name__}.")


@dataclass(frozen=True)
class Ready:
    folder: Path


@dataclass(frozen=True)
class Ended:
    """The last reply. By then the keys are up and the record is closed."""

    result: Result
    was_asked: bool
    """The script had left, and the run has not merely broken off."""
