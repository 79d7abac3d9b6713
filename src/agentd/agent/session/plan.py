"""What a run is to do, worked out from the command line and the config before anything starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agentd.agent.models.casting import Cast
from agentd.config.game import GameConfig
from agentd.config.tasks import Launch, Task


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

    @property
    def model(self) -> str:
        return self.cast.names["localizer"]

    @property
    def launch(self) -> Launch | None:
        return None if self.wait else self.task.launch or self.config.launch

    @property
    def goal(self) -> str:
        return self.task.goal or self.task_name or ""
