"""The keywords of `agentd.play`, and the plan that they make."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from agentd.agent.session.goals import called_task
from agentd.agent.session.plan import Plan, make_plan
from agentd.config.catalog import choose_config, find_config
from agentd.config.tasks import Launch
from agentd.errors import UsageError
from agentd.game.processes import expand
from agentd.inference.presets import model_name
from agentd.tomlfile import Table, problems

_FOLDERS = {
    "HOME": "",
    "USERPROFILE": "",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
    **({"APPDATA": "AppData/Roaming", "LOCALAPPDATA": "AppData/Local"} if os.name == "nt" else {}),
}


class Flags(Table):
    game: str | None = None
    window: str | None = None
    task: str | None = None
    goal: str | None = None
    until_text: str | None = None
    model: str | None = None
    model_url: str | None = None
    max_seconds: float | None = Field(None, gt=0)
    max_actions: int | None = Field(None, ge=1)
    headless: bool = False
    overlay: bool | Literal["beside", "over"] = True
    dry_run: bool = False
    wait: bool = False
    out: Path | None = None
    record_mb: float = Field(200, ge=0)
    metrics_port: int | None = Field(None, ge=1, le=65_535)
    metrics_host: str = "127.0.0.1"
    home: Path | None = None
    verbose: bool = False

    @classmethod
    def of(cls, keywords: object) -> "Flags":
        try:
            return cls.model_validate(keywords)
        except ValidationError as error:
            raise UsageError("\n".join(problems(error))) from error

    def plan(self) -> Plan:
        name, config = choose_config(self.game, self.window)
        plan = make_plan(
            name,
            config,
            *called_task(config, self.task, self.goal, self.until_text),
            model_name(self.model, self.model_url),
            max_seconds=self.max_seconds,
            max_actions=self.max_actions,
            headless=self.headless,
            overlay="beside" if self.overlay is True else self.overlay or None,
            dry_run=self.dry_run,
            wait=self.wait,
            out=self.out,
            record_mb=self.record_mb,
            metrics=(self.metrics_host, self.metrics_port) if self.metrics_port else None,
            config_folder=find_config(self.game).parent if self.game else None,
        )
        if self.home is None:
            return plan
        if plan.launch is None:
            raise UsageError(
                "Only a game that agentd starts can get another home. Add [launch] to its config."
            )
        launch = _at_home(plan.launch, self.home.absolute(), self.headless)
        return replace(plan, task=plan.task.model_copy(update={"launch": launch}))


def _at_home(launch: Launch, home: Path, headless: bool) -> Launch:
    """The game's settings and saves go there. The program stays where it is installed."""
    env = {name: str(home / folder) for name, folder in _FOLDERS.items()}
    try:
        for folder in env.values():
            Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make the game's home: {error}. Name another folder.") from error
    if not headless and "XAUTHORITY" not in os.environ:  # X looks for it in the home folder
        env["XAUTHORITY"] = str(Path.home() / ".Xauthority")
    before, after = ({**os.environ, **added, **launch.env} for added in ({}, env))
    cwd = launch.cwd and expand(launch.cwd, after if Path(expand(launch.cwd, after)).is_dir() else before)
    command = expand(launch.command[0], before), *launch.command[1:]
    env |= {name: expand(value, {**os.environ, **env}) for name, value in launch.env.items()}
    return launch.model_copy(update={"command": command, "cwd": cwd, "env": env})
