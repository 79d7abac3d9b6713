"""A suite: a folder of game configs, and an `oracles.toml` for what each task leaves in the game's files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

import agentd
from agentd.config.game import GameConfig
from agentd.config.tasks import Task
from agentd.errors import UsageError
from agentd.tomlfile import Table, load_table, suggestion

SHIPPED = Path(agentd.__file__).with_name("configs") / "suite"
ORACLES = "oracles.toml"
_SETTING = re.compile(r"\s*([\w-]+)\s*[\s=\xbb]\s*(?![:\s])(.*?)\s*")
"""A name and a value. With a colon between them, the line is a comment's."""


class Oracle(Table):
    clicks: int = Field(ge=1)
    """How deep the task is."""
    file: str | None = None
    """A glob in the game's home folder."""
    pattern: str = ""
    also: tuple[str, ...] = ()
    """The settings that a pattern over several lines asks for."""
    exits: bool = False
    """The game itself ended, with status 0."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"it is no regular expression: {error}.") from error
        return pattern

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.file and not self.exits:
            raise ValueError("give a file, or exits = true.")
        if self.file and Path(self.file).anchor:
            raise ValueError("give the file's path from the game's home folder.")
        return self

    def agrees(self, home: Path, game_exit: int | None) -> bool:
        found = (re.search(self.pattern, text, re.MULTILINE) for text in self._texts(home))
        return (not self.file or any(found)) and (not self.exits or game_exit == 0)

    def other_changes(self, home: Path, defaults: Mapping[str, str]) -> list[str]:
        """The file's lines that give a setting another value than its default, apart from the wanted ones."""
        lines = (line for text in self._texts(home) for line in text.splitlines())
        others = filter(None, (_SETTING.fullmatch(x) for x in lines if not re.search(self.pattern, x)))
        changed = (found for found in others if defaults.get(found[1], found[2]) != found[2])
        return [f"{found[1]} = {found[2]}" for found in changed if found[1] not in self.also]

    def _texts(self, home: Path) -> list[str]:
        return (
            [path.read_text("latin-1") for path in home.glob(self.file) if path.is_file()]
            if self.file
            else []
        )


class Oracles(Table):
    format: Literal[1]
    games: dict[str, dict[str, Oracle]]
    defaults: dict[str, dict[str, str]] = Field({})
    """For each game, the settings that a task must leave alone."""
    files: dict[str, dict[str, str]] = Field({})
    """For each game, the texts that its home folder starts with, by their path."""
    unseen: tuple[str, ...] = ()

    @field_validator("files")
    @classmethod
    def _stay_at_home(cls, files: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        for path in (Path(name) for texts in files.values() for name in texts):
            if path.anchor or ".." in path.parts:
                raise ValueError(f"give the path of '{path}' from the game's home folder, without '..'.")
        return files


@dataclass(frozen=True)
class Case:
    game: str
    name: str
    path: Path
    config: GameConfig
    oracle: Oracle
    defaults: Mapping[str, str] = field(default_factory=dict)
    is_unseen: bool = False
    files: Mapping[str, str] = field(default_factory=dict)
    max_seconds: int = 240

    @property
    def task(self) -> Task:
        return self.config.tasks[self.name]

    @property
    def by_goal(self) -> Task:
        """Without its steps. Where it has no `done_when`, its last check stands in."""
        checks = [step.check for step in self.task.steps if step.check]
        done_when = self.task.done_when or (checks[-1] if checks else None)
        return self.task.model_copy(update={"steps": (), "done_when": done_when})

    def __str__(self) -> str:
        return f"{self.game}:{self.name}"


def load_suite(folder: Path, only: Sequence[str]) -> list[Case]:
    """`only` holds names of games, or GAME:TASK."""
    cases, suite = [], load_table(folder / ORACLES, Oracles)
    for game, oracles in suite.games.items():
        config = load_table(path := folder / f"{game}.toml", GameConfig)
        more = suite.defaults.get(game, {}), game in suite.unseen, suite.files.get(game, {})
        cases += [_checked(Case(game, name, path, config, each, *more)) for name, each in oracles.items()]
    names = [*dict.fromkeys(case.game for case in cases), *map(str, cases)]
    for wanted in only:
        if wanted.casefold() not in names:
            hint = suggestion(wanted, names) or f" It has: {', '.join(names)}."
            raise UsageError(f"The suite has no '{wanted}'.{hint}")
    return [case for case in cases if not only or {case.game, str(case)} & {*map(str.casefold, only)}]


def _checked(case: Case) -> Case:
    task = case.config.tasks.get(case.name)
    judged = task is not None and (not task.steps or task.done_when or any(step.check for step in task.steps))
    if task is None or not (task.goal and judged and (task.launch or case.config.launch)):
        raise UsageError(
            f"{case.path}: '{case.name}' needs a goal and a launch, and its steps a check or done_when."
        )
    if any(leaf.file for _, condition in task.conditions() for leaf in condition.leaves()):
        raise UsageError(
            f"{case.path}: '{case.name}' reads a file, which is the oracle's job. Judge it on screen."
        )
    return case
