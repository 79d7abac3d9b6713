"""Where a task stands in its written steps, groups and rounds."""

from dataclasses import dataclass
from itertools import groupby

from agentd.config.conditions import Condition
from agentd.config.tasks import Step, Task, walk
from agentd.perception.observation import Observation


@dataclass
class Group:
    """A group that is under way."""

    step: Step
    index: int
    end: int
    """The index after its last step."""
    rounds: int = 0
    """Finished so far."""
    began_on: Observation | None = None
    """What `until` last looked at."""


class StepCursor:
    """Steps count in the order of writing, and a group counts as one before its own."""

    def __init__(self, task: Task, number: int | None = None) -> None:
        """An interrupt's steps all go by the `number` of the step that they came between."""
        self._task, self._number = task, number
        self.steps = [step for _, step in walk(task.steps)]
        self._began_on: dict[int, int] = {}
        self.groups: list[Group] = []
        self.index = 0
        self.rounds_finished = 0
        self.is_interrupt = number is not None
        self.floor = 0
        """No replay begins before this step: it would cross the edge of a round."""

    @property
    def step(self) -> Step | None:
        """None once the steps have run out."""
        return self.steps[self.index] if self.index < len(self.steps) else None

    @property
    def number(self) -> int:
        return self._number or self.index + 1

    @property
    def is_validating(self) -> bool:
        """Whether it is the Validator's turn."""
        return self.step is None or self.step.check is not None

    @property
    def is_repeating(self) -> bool:
        return any(group.step.repeats for group in self.groups)

    @property
    def between_rounds(self) -> Group | None:
        """The group whose own line the cursor is at."""
        return self.groups[-1] if self.groups and self.groups[-1].index == self.index else None

    @property
    def held_keys(self) -> list[str]:
        steps = [*(group.step for group in self.groups), self.step]
        return [key for step in steps if step for key in step.holding]

    @property
    def coming_check(self) -> Condition | None:
        """What the Validator will judge straight after this step."""
        following = self.index + 1
        if any(group.end == following and group.step.repeats for group in self.groups):
            return None
        if following == len(self.steps):
            return self._task.done_when
        return None if self.steps[following].only_if else self.steps[following].check

    @property
    def coming_target(self) -> str | None:
        """What the step after this one will look for, where that is certain."""
        looping = [group for group in self.groups if group.end == self.index + 1 and group.step.repeats]
        following = looping[-1].index + 1 if looping else self.index + 1
        step = self.steps[following] if following < len(self.steps) else None
        return (
            step.intent.targets[0]
            if step and step.intent and step.intent.targets and not step.only_if
            else None
        )

    def note_screen(self, screen: int) -> None:
        self._began_on[self.index] = screen

    def open_group(self) -> None:
        assert self.step
        self.groups.append(Group(self.step, self.index, self._end()))

    def begin_round(self) -> None:
        self.index += 1
        if self.groups[-1].step.repeats:
            self._cut()

    def advance(self) -> Group | None:
        """Past this step, or this whole group. Gives the group whose round that has finished."""
        left = self.groups.pop() if self.between_rounds else None
        self.index = self._end()
        if left and left.step.repeats and left.rounds:
            self._cut()
        if not self.groups or self.groups[-1].end != self.index:
            return None
        group = self.groups[-1]
        self.index, group.rounds = group.index, group.rounds + 1
        return group

    def return_to(self, index: int) -> None:
        """Groups that do not repeat are entered or left on the way."""
        self.index = index
        repeating = {group.index: group for group in self.groups if group.step.repeats}
        spans = [Group(step, first, self._end(first)) for first, step in enumerate(self.steps[:index])]
        self.groups = [repeating.get(span.index, span) for span in spans if index < span.end]

    def has_round_trip(self, first: int) -> bool:
        """Whether the steps from that one on left a screen and came back to it."""
        route = [screen for index, screen in sorted(self._began_on.items()) if first <= index <= self.index]
        stops = [screen for screen, _ in groupby(route)]
        return len(set(stops)) < len(stops)

    def last_begun_on(self, screen: int) -> int | None:
        begun = (index for index, began_on in self._began_on.items() if began_on == screen)
        return max((index for index in begun if self.floor <= index <= self.index), default=None)

    def _end(self, index: int | None = None) -> int:
        index = self.index if index is None else index
        return index + 1 + sum(1 for _ in walk(self.steps[index].steps))

    def _cut(self) -> None:
        self.floor = self.index
        self._began_on.clear()
