"""What a script gets back. Nothing here may import more than the standard library."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agentd.errors import AgentdError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Mark:
    """A label, a control, or a cell of a grid."""

    id: int
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, in the screen's `pixels`."""
    text: str
    """Empty for a control without text. A cell has its name, such as "board column 1 row 6"."""
    kind: str
    state: str | None
    """"on" or "off" for a checkbox, and what it shows for a cell."""
    symbol: str | None
    colour: str | None


@dataclass(frozen=True, eq=False)
class Screen:
    marks: tuple[Mark, ...]
    scene: str
    """menu, dialog, hud, world or loading."""
    sensors: dict[str, float | None]
    """The reading of each of the config's sensors; None where it is unknown."""
    pixels: "NDArray[np.uint8]" = field(repr=False)
    """Height x width x 3: red, green and blue."""


@dataclass(frozen=True)
class Result:
    """How a step, a goal or a whole run turned out. It is true only where that was seen to have worked."""

    outcome: str
    """A step is "confirmed" or "inconclusive". A goal or a run has an outcome of `agentd run`."""
    reason: str

    def __bool__(self) -> bool:
        return self.outcome in ("confirmed", "success")


class StepError(AgentdError):
    """A step or a goal has failed, or is not valid. The run goes on."""

    exit_code = 3

    def __init__(self, reason: str, cause: str | None = None) -> None:
        super().__init__(reason)
        self.cause = cause
        """grounding, perception, plan, input or game."""


class RunEndedError(AgentdError):
    """The run is over, so no call can be answered. It is no StepError, or a script could outlive a stop."""

    def __init__(self, reason: str, outcome: str = "error") -> None:
        super().__init__(reason)
        self.outcome = outcome
