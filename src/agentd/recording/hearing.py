"""The user's keys and buttons, the same on every system. Listening neither holds nor changes them."""

import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum, auto

from agentd.perception.geometry import Point

_LONGEST_DELAY_MS = 10_000


class InputDevice(Enum):
    KEY = auto()
    BUTTON = auto()
    WHEEL = auto()


@dataclass(frozen=True, repr=False)  # it may be part of a password
class UserInput:
    device: InputDevice
    name: str
    """A key's name, or "" if it has none; left, right or middle; up or down for one notch."""
    down: bool
    time: float
    """On `time.perf_counter`."""
    point: Point | None = None
    """The pointer on the screen, unless this is a key."""
    text: str = ""
    """What the key types. A dead key gives a combining accent."""
    letter: str = ""
    """The Latin letter that the key bears in the user's layout, by which games know their shortcuts."""


Hear = Callable[[UserInput], None]


def listen(hear: Hear) -> AbstractContextManager[None]:
    """`hear` runs on the listener's thread, for input to any window."""
    if sys.platform == "win32":
        from agentd.recording.hearing_win32 import listening
    else:
        from agentd.recording.hearing_x11 import listening
    return listening(hear)


def moment(stamp_ms: int, now_ms: int) -> float:
    """When an input happened, since a busy computer hears of it late. Both counters wrap at 32 bits."""
    delay = (now_ms - stamp_ms) % 2**32
    return time.perf_counter() - (delay / 1000 if delay < _LONGEST_DELAY_MS else 0)
