"""One headless run of a suite's task, in an empty home folder and without a network."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from agentd.agent.policy.menus.subgoals import GoalKind, subgoals
from agentd.agent.policy.search.route import as_task
from agentd.bench.tasks.suite import Case
from agentd.config.intents import HIDDEN
from agentd.errors import AgentdError
from agentd.folders import cache_folder, config_folder

_TASK = "benchmark"
_QUIET = {"SDL_AUDIODRIVER": "dummy", "ALSOFT_DRIVERS": "null", "LANG": "C.UTF-8"}


class Mode(StrEnum):
    STEPS = "steps"
    GOAL = "goal"
    REPLAY = "replay"
    """The task that a successful goal run printed, as steps."""


@dataclass(frozen=True)
class TaskRun:
    game: str
    task: str
    mode: Mode
    clicks: int
    exit_code: int
    files_agree: bool
    other_changes: list[str]
    judged_by_condition: bool
    is_unseen: bool
    actions: int
    seconds: float
    reason: str
    printed: str
    """The shortest path, as a task."""

    @property
    def success(self) -> bool:
        return self.exit_code == 0 and self.files_agree

    @property
    def false_success(self) -> bool:
        return self.exit_code == 0 and not self.files_agree


@cache
def without_network() -> tuple[str, ...]:
    """A command prefix; empty where the system permits none."""
    for prefix in ("unshare", "-n"), ("unshare", "-cn"):
        if shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    return ()


def play(case: Case, mode: Mode, home: Path, model: str, offline: bool, printed: str = "") -> TaskRun:
    shutil.rmtree(home, ignore_errors=True)
    config = Path(shutil.copytree(case.path.parent, home / "suite"), case.path.name)
    for name, text in case.files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, "utf-8")
    if mode is not Mode.STEPS:
        with config.open("a", encoding="utf-8") as file:
            task = _with_typed_text(printed, case) or as_task(case.by_goal, ())
            file.write(f"\n[tasks.{_TASK}]\n" + task.partition("\n")[2] + "\n")
    command = [sys.executable, "-m", "agentd", "run", "--game", str(config), "--model", model, "--headless"]
    command += ["--task", case.name if mode is Mode.STEPS else _TASK, "--max-seconds", str(case.max_seconds)]
    with (home / "output.txt").open("w") as output:
        prefix, out = without_network() if offline else (), ["--out", str(home / "run")]
        done = subprocess.run([*prefix, *command, *out], env=environment(home), stdout=output, stderr=output)
    summary, events = _read_record(home)
    return TaskRun(
        game=case.game,
        task=case.name,
        mode=mode,
        clicks=case.oracle.clicks,
        exit_code=done.returncode,
        files_agree=case.oracle.agrees(home, summary["game_exit"]),
        other_changes=case.oracle.other_changes(home, case.defaults),
        judged_by_condition=case.by_goal.done_when is not None,
        is_unseen=case.is_unseen,
        actions=summary["steps"] if mode is Mode.GOAL else sum(event["event"] == "acted" for event in events),
        seconds=summary["seconds"],
        reason=summary["reason"],
        printed=next((event["task"] for event in events if event["event"] == "shortest_path"), ""),
    )


def _with_typed_text(printed: str, case: Case) -> str:
    """A run does not print what it typed, which is its goal's value."""
    values = (part.value for part in subgoals(case.by_goal.goal or "") if part.aim is not GoalKind.SWITCH)
    return printed.replace(HIDDEN, next(filter(None, values), ""))


def environment(home: Path) -> dict[str, str]:
    ours = {"AGENTD_CACHE": str(cache_folder()), "AGENTD_CONFIG": str(config_folder()), "HOME": str(home)}
    return {key: value for key, value in os.environ.items() if not key.startswith("XDG_")} | _QUIET | ours


def _read_record(home: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    try:
        lines = (home / "run" / "events.jsonl").read_text("utf-8").splitlines()
        return json.loads((home / "run" / "summary.json").read_text("utf-8")), [*map(json.loads, lines)]
    except (OSError, ValueError) as error:
        raise AgentdError(f"A run left no record: {error}. See {home / 'output.txt'}.") from error
