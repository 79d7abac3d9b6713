"""The games, sentences and targets of the benchmark, as a TOML file gives them."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

import agentd
from agentd.arcade.game import KEYS
from agentd.config.catalog import load_config
from agentd.config.fields import Colour, Name, Names, Region, Seconds, WordList, Words, as_list
from agentd.config.game import GameConfig
from agentd.errors import UsageError
from agentd.tomlfile import Table, load_table, problems, suggestion

SHIPPED = Path(agentd.__file__).with_name("configs") / "play" / "suite.toml"
RANDOM, HOLDING = "random", "holding"
TASK = "benchmark"
_OVERTIME_S = 60  # the benchmark ends a run, by the game's clock


class Gauge(Table):
    """One measure of a game that is not ours. It uses nothing of steering."""

    most: re.Pattern[str] | None = None
    """The highest number that this pattern's group finds in the game's output."""
    falls: Region | None = None
    """How often `colour` has come to cover less of this region, as when a life is lost."""
    changes: Region | None = None
    """How often the share of `colour` in this region has changed, as when a score rises."""
    colour: Colour | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.most, self.falls, self.changes)) != 1:
            raise ValueError("give exactly one of most, falls and changes.")
        if (self.most is None) == (self.colour is None):
            raise ValueError("falls and changes need a colour, and most takes none.")
        if self.most and self.most.groups != 1:
            raise ValueError("put one pair of brackets in the pattern, around the number.")
        return self


class ScoreTarget(Table):
    measure: Name
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    times: Name | None = None
    """The limit is a multiple of this player's median: random, holding, or another game of the suite."""
    in_share: float | None = Field(None, gt=0, le=1)
    """This share of the runs must meet it. Otherwise the median must."""

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if sum(limit is not None for limit in (self.at_least, self.above, self.at_most)) != 1:
            raise ValueError("give exactly one of at_least, above and at_most.")
        return self

    def is_met_by(self, value: float, unit: float) -> bool:
        if self.at_most is not None:
            return value <= self.at_most * unit
        return value > self.above * unit if self.above is not None else value >= (self.at_least or 0) * unit

    def __str__(self) -> str:
        limits = {"at least": self.at_least, "above": self.above, "at most": self.at_most}
        words = next(f"{name} {limit:.3g}" for name, limit in limits.items() if limit is not None)
        words += f" x {self.times}" if self.times else ""
        return words + (f" in {self.in_share:.0%} of runs" if self.in_share else "")


class SuiteGame(Table):
    arcade: Name | None = None
    """A name for `agentd arcade`. Any other game needs a launch in its config, and gauges."""
    goal: Words | None = None
    seconds: Seconds | None = None
    """The longest that it is played."""
    base: Name | None = None
    """A known game, whose config `config` adds to."""
    config: dict[str, Any] = {}
    steps: tuple[Any, ...] = ()
    """From the launch into play."""
    home: dict[str, str] = {}
    """Files to put into the game's empty home folder."""
    gauges: Annotated[dict[str, Gauge], Names] = {}
    holding: WordList = ()
    """Keys that a second player for comparison holds all the time."""
    human: dict[str, float] = {}
    targets: Annotated[tuple[ScoreTarget, ...], BeforeValidator(as_list)] = ()

    @field_validator("config")
    @classmethod
    def _with_folder(cls, tables: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """Checks it, and makes its paths whole, since it is played from another folder."""
        base = _tables(load_config(info.data["base"])) if info.data.get("base") else {}
        window = {"window": {"title": "agentd arcade"}} if info.data.get("arcade") else {}
        return _tables(GameConfig.model_validate(window | base | tables, context=info.context))

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.arcade and (not self.goal or self.steps or self.gauges):
            raise ValueError("an arcade game needs a goal, and takes no steps or gauges.")
        if not self.arcade and not (self.gauges and "launch" in self.config and (self.goal or self.steps)):
            raise ValueError("give arcade and a goal; or else config.launch, gauges, and a goal or steps.")
        if self.holding and not (self.arcade and set(self.holding) <= set(KEYS)):
            raise ValueError(f"holding is for arcade games, whose keys are {', '.join(KEYS)}.")
        if any(Path(name).anchor or ".." in PurePosixPath(name).parts for name in self.home):
            raise ValueError("give each file's path from the home folder.")
        return self

    def tables(self, seconds: float, command: Sequence[str] = ()) -> dict[str, Any]:
        """The config that is played. `command` launches an arcade game."""
        if self.arcade:
            return {"window": {"title": "agentd arcade"}} | self.config | {"launch": {"command": [*command]}}
        steering = [f"{self.goal} for {seconds + _OVERTIME_S:g} s"] if self.goal else []
        return self.config | {"tasks": {TASK: {"steps": [*self.steps, *steering]}}}


class Suite(Table):
    format: Literal[1]
    games: Annotated[dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], SuiteGame], Names]

    @model_validator(mode="after")
    def _rivals_exist(self) -> Self:
        for name, entry in self.games.items():
            rivals = [*self.games, *[RANDOM] * bool(entry.arcade), *[HOLDING] * bool(entry.holding)]
            if wrong := next((t.times for t in entry.targets if t.times and t.times not in rivals), None):
                raise ValueError(
                    f"games.{name}.targets: nobody plays as '{wrong}'.{suggestion(wrong, rivals)}"
                )
        return self


def load_suite(path: Path, only: Sequence[str]) -> dict[str, SuiteGame]:
    """The games named in `only`, with those that they are compared with; or all."""
    games = load_table(path, Suite).games
    wanted = [name.casefold() for name in only] or list(games)
    for name in wanted:
        if name not in games:
            hint = suggestion(name, games) or f" It has: {', '.join(games)}."
            raise UsageError(f"The suite has no '{name}'.{hint}")
    wanted += [target.times for name in wanted for target in games[name].targets if target.times in games]
    for name in wanted:
        try:
            GameConfig.model_validate(games[name].tables(1, ["agentd"]))
        except ValidationError as error:
            raise UsageError(
                f"{path}: games.{name}: {problems(error)[0].replace(f'tasks.{TASK}.', '')}"
            ) from error
    return {name: games[name] for name in wanted}


def _tables(config: GameConfig) -> dict[str, Any]:
    return config.model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude_none=True, exclude={"tasks"}
    )
