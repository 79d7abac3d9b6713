"""All that another program can ask of a run. Like any Policy, it can name no point and declare no success."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agentd.agent.conditions.evaluator import Truth
from agentd.agent.policy.decisions import Stop
from agentd.config.conditions import Condition
from agentd.config.tasks import Task
from agentd.perception.observation import Observation
from agentd.run.outcome import Ending, Finding


@dataclass(frozen=True)
class Do:
    """Answered by the last step's Finding, or by an Ending if a step has failed."""

    task: Task


@dataclass(frozen=True)
class Reach:
    """Answered by the goal's Ending."""

    task: Task


@dataclass(frozen=True)
class Holds:
    condition: Condition


@dataclass(frozen=True)
class LookCall:
    """Answered by a Sight."""


@dataclass(frozen=True)
class Leave:
    failure: Stop | None = None


@dataclass(frozen=True)
class Sight:
    seen: Observation
    sensors: dict[str, float | None]


Call = Do | Reach | Holds | LookCall | Leave
Answer = Finding | Ending | Sight | Truth


class Caller(Protocol):
    """It makes one call at a time, and gets one answer to each but `Leave`."""

    has_withdrawn: bool
    """It no longer wants the call that is under way. Any thread may set this."""

    def begin(self, folder: Path) -> None:
        """The game is there, and the run is recorded in this folder."""

    async def next_call(self) -> Call: ...

    def answer(self, answer: Answer) -> None: ...
