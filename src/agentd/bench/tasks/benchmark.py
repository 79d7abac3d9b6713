"""Plays a suite, and sums it up."""

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from agentd.bench.tasks.playing import Mode, TaskRun, play, without_network
from agentd.bench.tasks.suite import Case
from agentd.bench.workplace import RESULTS, workplace, write_results
from agentd.errors import GameLostError, UsageError
from agentd.game import processes
from agentd.inference.embeddings import Embedder
from agentd.inference.local import open_model
from agentd.run.narrator import say
from agentd.texttable import text_table

FORMAT = 1
SHALLOW = 4
"""Clicks."""


def run_suite(
    cases: Sequence[Case], modes: Collection[Mode], repeats: int, model: str, out: Path
) -> dict[str, Any]:
    """The results are written after every run, so an interruption loses none."""
    if sys.platform != "linux":
        raise UsageError("The task suite needs Linux: each run gets a private X display. Use WSL on Windows.")
    if not (cases := [case for case in cases if _is_installed(case)]):
        raise UsageError("None of the suite's games is installed. Install those named above.")
    Embedder()  # the runs have no network to fetch a model with
    with closing(open_model(model)) as opened:
        offline = opened.preset.server is None and bool(without_network())
    if not offline:
        say(
            "warning: the games keep their network; never_click keeps agentd off their online entries.",
            sys.stderr,
        )
    model = str(Path(model).resolve()) if Path(model).is_file() else model
    runs: list[TaskRun] = []
    played = {*modes, Mode.GOAL} if Mode.REPLAY in modes else modes
    homes = [_home(*which) for which in product(cases, played, range(repeats))]
    with workplace(out, "tasks", [RESULTS, *homes]):
        for number in range(repeats):
            for run in (run for case in cases for run in _play(case, modes, model, offline, out, number)):
                runs.append(run)
                say(_line(run), sys.stderr)
                write_results(out, _results(runs, model, offline))
    return _results(runs, model, offline)


def tabulate(results: dict[str, Any]) -> str:
    rows = [("", "success", "false success", "changed more", "actions", "seconds")]
    for name, total in results["totals"].items():
        counts = f"{total['successes']}/{total['runs']}", str(total["false_successes"])
        rows.append(
            (
                name,
                *counts,
                str(total["changed_more"]),
                f"{total['median_actions']:g}",
                f"{total['median_seconds']:.1f}",
            )
        )
    return f"{text_table(rows)}\nActions and seconds are medians over all runs."


def _play(
    case: Case, modes: Collection[Mode], model: str, offline: bool, out: Path, number: int
) -> Iterator[TaskRun]:
    def once(mode: Mode, printed: str = "") -> TaskRun:
        return play(case, mode, out / _home(case, mode, number), model, offline, printed)

    if Mode.STEPS in modes and case.task.steps:
        yield once(Mode.STEPS)
    if Mode.GOAL in modes or Mode.REPLAY in modes:
        yield (planned := once(Mode.GOAL))
        if Mode.REPLAY in modes and planned.success and planned.printed:
            yield once(Mode.REPLAY, planned.printed)


def _home(case: Case, mode: Mode, number: int) -> str:
    return f"{case.game}-{case.name}-{mode}-{number + 1}"


def _is_installed(case: Case) -> bool:
    launch = case.task.launch or case.config.launch
    assert launch
    try:
        processes.find_program(launch)
    except GameLostError:
        say(f"{case} is left out: '{launch.command[0]}' is not installed.", sys.stderr)
        return False
    return True


def _results(runs: Sequence[TaskRun], model: str, offline: bool) -> dict[str, Any]:
    groups = {mode.value: [run for run in runs if run.mode is mode] for mode in Mode}
    groups[f"goal, 1 to {SHALLOW} clicks deep"] = [run for run in groups[Mode.GOAL] if run.clicks <= SHALLOW]
    bare = [run for run in groups[Mode.GOAL] if not run.judged_by_condition]
    groups["goal without a condition, known games"] = [run for run in bare if not run.is_unseen]
    groups["goal without a condition, unseen games"] = [run for run in bare if run.is_unseen]
    for run in runs:
        groups.setdefault(f"{run.game}, {run.mode}", []).append(run)
    listed = [{**asdict(run), "success": run.success, "false_success": run.false_success} for run in runs]
    totals = {name: _total(group) for name, group in groups.items() if group}
    return {"format": FORMAT, "model": model, "offline": offline, "totals": totals, "runs": listed}


def _total(runs: Sequence[TaskRun]) -> dict[str, float]:
    return {
        "runs": len(runs),
        "successes": sum(run.success for run in runs),
        "false_successes": sum(run.false_success for run in runs),
        "changed_more": sum(bool(run.other_changes) for run in runs),
        "median_actions": median(run.actions for run in runs),
        "median_seconds": round(median(run.seconds for run in runs), 1),
    }


def _line(run: TaskRun) -> str:
    verdict = "success" if run.success else "FALSE SUCCESS" if run.false_success else f"failed: {run.reason}"
    verdict += f" IT ALSO CHANGED {', '.join(run.other_changes)}" if run.other_changes else ""
    return f"{run.game}:{run.task} by {run.mode}, {run.actions} actions, {run.seconds:.0f} s: {verdict}"
