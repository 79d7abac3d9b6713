"""What the daemon and the overlay tell each other. Pickles go down the pipe, and JSON lines come back."""

from dataclasses import dataclass
from enum import StrEnum

from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Mark
from agentd.run.status import Status


@dataclass(frozen=True)
class View:
    """Where the game is, in real screen pixels, and what was found on it."""

    client: Box
    extent: Box
    """The frame: the client area with its popups."""
    marks: tuple[Mark, ...] = ()
    """In the frame's pixels."""
    sensors: tuple[tuple[str, Box], ...] = ()
    """Each one's name and reading, and where on the frame it looks."""


Update = Status | View | Image
"""An image is the frame, scaled down."""


class Reply(StrEnum):
    """The kinds of message that the overlay sends back. Each is the first item of a JSON list."""

    READY = "ready"
    PAUSE = "pause"
    STOP = "stop"
    PICTURE = "picture"
    """Followed by the width at which the game is shown; 0 while it is not."""
    NOTICE = "notice"
    """Followed by a sentence for the user."""
