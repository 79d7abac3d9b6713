"""What a run is to do, worked out from the command line and the config before anything starts."""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from agentd.agent.models.casting import Cast
from agentd.agent.policy.called.calls import Caller
from agentd.agent.policy.menus.subgoals import GoalKind, subgoals
from agentd.config.game import GameConfig
from agentd.config.intents import Verb
from agentd.config.tasks import Launch, Task, walk
from agentd.errors import UsageError
from agentd.run.narrator import say

# Whether a goal's value is typed or clicked shows only on the screen. These are taken for typed at once.
_FREE_TEXT = re.compile(
    r"\b(\w*name|pass\w*|pin|code|key|token|secret|login|user|account|e-?mail|address|seed|title|message)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Plan:
    game: str
    config: GameConfig
    task_name: str | None
    task: Task
    cast: Cast
    max_seconds: float | None
    max_actions: int | None
    headless: bool
    overlay: Literal["beside", "over"] | None
    dry_run: bool
    wait: bool
    out: Path | None
    record_mb: float
    metrics: tuple[str, int] | None
    caller: Caller | None = None
    """The program that says what to do, where the task does not."""
    config_folder: Path | None = None

    @property
    def model(self) -> str:
        return self.cast.names["localizer"]

    @property
    def launch(self) -> Launch | None:
        return None if self.wait else self.task.launch or self.config.launch

    @property
    def goal(self) -> str:
        return self.task.goal or self.task_name or ""

    def likely_folders(self) -> list[str]:
        """Where the game may write a file that a caller names only afterwards."""
        places = "~", ".", self.config_folder, self.launch and self.launch.cwd
        return [str(place) for place in places if place and self.caller]

    def typed_texts(self) -> Iterator[str]:
        """What the run can be seen to type before it begins."""
        lists = self.task.steps, *(interrupt.steps for interrupt in self.config.interrupts)
        intents = [step.intent for steps in lists for _, step in walk(steps)]
        for part in subgoals(self.goal) if not self.task.steps else ():
            intents.append(part.intent)
            free = part.aim is GoalKind.DO or (part.aim is GoalKind.CHOOSE and _FREE_TEXT.search(part.text))
            if part.value and free:
                yield part.value
        settings = (intent for intent in intents if intent and intent.verb is Verb.SET)
        yield from (intent.text for intent in settings if _FREE_TEXT.search(intent.targets[0]))
        yield from (intent.typed for intent in intents if intent and intent.verb is Verb.TYPE)


def make_plan(
    game: str, config: GameConfig, task_name: str | None, task: Task, model: str | None, **flags: Any
) -> Plan:
    """`flags` are the plan's other fields. Raises UsageError where they do not go together."""
    plan = Plan(game, config, task_name, task, Cast(config.models, task, model), **flags)
    if plan.max_seconds is not None and not 0 < plan.max_seconds < math.inf:
        raise UsageError("--max-seconds must be above 0.")
    if plan.wait and plan.headless:
        raise UsageError("No game can appear by itself on a private display. Drop --wait or --headless.")
    for doubt in config.doubts():
        say(f"warning: {doubt}", sys.stderr)
    return replace(plan, overlay=None) if plan.headless else plan
