"""What a run needs from whatever takes its steps."""

from typing import Protocol

from agentd.run.outcome import Ending


class Player(Protocol):
    @property
    def steps_taken(self) -> int: ...

    @property
    def current(self) -> tuple[int, str] | None:
        """The number and the words of the step that is under way."""

    @property
    def aftermath(self) -> str:
        """What the user should know of a run that ends short of success, such as settings left changed."""

    async def play(self) -> Ending: ...

    async def rehearse(self) -> Ending:
        """Finds the first action's target, and sends nothing."""
