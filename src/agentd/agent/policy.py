"""The Policy: says what to do next, in words. This one follows a task's steps."""

from itertools import groupby

from agentd.agent.config.conditions import Condition
from agentd.agent.config.tasks import Step, Task


class StepPolicy:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._began_on: dict[int, int] = {}
        self.index = 0

    @property
    def step(self) -> Step | None:
        """None once the steps have run out."""
        return self._task.steps[self.index] if self.index < len(self._task.steps) else None

    @property
    def number(self) -> int:
        return self.index + 1

    @property
    def is_validating(self) -> bool:
        """Whether it is the Validator's turn."""
        return self.step is None or self.step.check is not None

    @property
    def coming_check(self) -> Condition | None:
        """What the Validator will judge straight after this step."""
        rest = self._task.steps[self.index + 1 :]
        return rest[0].check if rest else self._task.done_when

    def note_screen(self, screen: int) -> None:
        self._began_on[self.index] = screen

    def advance(self) -> None:
        self.index += 1

    def has_round_trip(self, first: int) -> bool:
        """Whether the steps from that one on left a screen and came back to it."""
        route = [screen for index, screen in sorted(self._began_on.items()) if first <= index <= self.index]
        stops = [screen for screen, _ in groupby(route)]
        return len(set(stops)) < len(stops)

    def last_begun_on(self, screen: int) -> int | None:
        begun = [
            index for index, began_on in self._began_on.items() if began_on == screen and index <= self.index
        ]
        return max(begun, default=None)
