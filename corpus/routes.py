"""Route files: how to start a game and drive it to each labelled screen."""

import re
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from agentd.tomlfile import Table, load_table
from corpus.labels import FOLDER

STEP = re.compile(
    r"(click|rightclick|press|move) \d+ \d+|release|key \S+( \S+)*|type .+"
    r"|place \d+ \d+ .+|wait \d+(\.\d+)?|(shot|glimpse) [a-z0-9-]+"
)
SHOT_VERBS = ("shot", "glimpse")


class Run(Table):
    """One launch of the game, from an empty home folder."""

    command: str
    resolution: tuple[int, int]
    park: tuple[int, int] | None = None
    """Where the pointer rests during a shot, to keep tooltips and highlights out of it."""
    files: dict[str, str] = {}
    """Settings to write first, by their path in the home folder."""
    steps: list[str]

    @field_validator("steps")
    @classmethod
    def _known_steps(cls, steps: list[str]) -> list[str]:
        for step in steps:
            if not STEP.fullmatch(step):
                raise ValueError(f"'{step}' is not a step. The steps are listed in corpus/README.md.")
        return steps

    @property
    def shots(self) -> list[str]:
        return [step.split()[1] for step in self.steps if step.startswith(SHOT_VERBS)]


class Route(Table):
    format: Literal[1]
    packages: list[str]
    run: list[Run]

    @property
    def shots(self) -> list[str]:
        return [shot for run in self.run for shot in run.shots]


def load_routes(folder: Path = FOLDER) -> dict[str, Route]:
    return {path.stem: load_table(path, Route) for path in sorted((folder / "routes").glob("*.toml"))}
