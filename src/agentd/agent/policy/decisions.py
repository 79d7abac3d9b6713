"""What every Policy must answer, and all that it can say. It can name no point and declare no success."""

from dataclasses import dataclass
from typing import Literal, Protocol

from agentd.agent.recovery.recovery import Recoverable
from agentd.agent.step.runner import Result
from agentd.agent.step.stepper import StepRequest
from agentd.agent.validator.validator import Check
from agentd.perception.observation import Observation
from agentd.run.outcome import Cause, Ending, Outcome


@dataclass(frozen=True)
class Done:
    """The Policy has done its part. The Validator says whether that is a success."""

    is_seen: bool = False
    """The screen shows that the goal's setting is right, so it does not matter if it was right before."""


@dataclass(frozen=True)
class Stop:
    """The Policy ends the run without success."""

    outcome: Literal[Outcome.FAILED, Outcome.UNVERIFIED]
    reason: str
    cause: Cause | None = None

    @property
    def ending(self) -> Ending:
        return Ending(self.outcome, self.reason, self.cause)


Decision = StepRequest | Check | Done | Stop


class Policy(Recoverable, Protocol):
    @property
    def steps_taken(self) -> int: ...

    @property
    def needs_a_settled_screen(self) -> bool:
        """Whether the next decision has to wait for a screen that has stopped changing."""

    @property
    def current(self) -> tuple[int, str] | None:
        """The number and the words of the written step that is under way."""

    @property
    def aim(self) -> str:
        """What it is looking for, in words, for a run whose budget ends."""

    @property
    def aftermath(self) -> str:
        """What the user should know of a run that ends short of success, such as settings left changed."""

    async def decide(self, seen: Observation | None) -> Decision: ...

    async def record(self, result: Result) -> None:
        """What came of the last decision. It has a cause if the ladder could not mend it."""
