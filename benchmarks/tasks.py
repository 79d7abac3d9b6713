"""Plays the shipped tasks on the real games, and judges each run by the game's own files.

python benchmarks/tasks.py [--runs 10] [--keep DIR] [GAME:TASK ...]
"""

import argparse
import gzip
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentd.bench.tasks.playing import without_network
from agentd.folders import cache_folder
from agentd.perception.images import read_image
from agentd.perception.observation import Frame
from agentd.perception.perceiver import Perceiver
from agentd.perception.sensors import first_number

Oracle = Callable[[Path, dict[str, Any]], bool]


def has(file: str, pattern: str = "", exits: bool = False) -> Oracle:
    def judge(home: Path, summary: dict[str, Any]) -> bool:
        found = any(re.search(pattern, path.read_text("latin-1"), re.DOTALL) for path in home.glob(file))
        return found and (not exits or summary["game_exit"] == 0)

    return judge


def recruited_and_ended_five_turns(home: Path, _summary: dict[str, Any]) -> bool:
    """The last autosave must be that of turn 6, and its replay must hold a recruit of ours."""
    saves = sorted(home.glob(".config/wesnoth-1.16/saves/*Auto-Save?.gz"))
    if not saves or not saves[-1].name.endswith("Save6.gz"):
        return False
    replay = gzip.decompress(saves[-1].read_bytes()).decode()
    return len(re.findall(r"from_side=1\s+\[recruit\]", replay)) == 1


def coins_shown(picture: Path) -> float:
    """A level that is opened directly saves nothing, so this reads the whole last frame anew."""
    frame = Frame.of(read_image(picture))
    corner = frame.window.part((0.8, 0, 1, 0.1))
    labels = [mark for mark in Perceiver().observe(frame).labels if corner.contains(mark.box.centre)]
    return max((first_number(mark.text) or 0 for mark in labels), default=0)


ORACLES: dict[str, Oracle] = {
    "openttd:euro": has(".config/openttd/openttd.cfg", "\ncurrency = EUR", exits=True),
    "openttd:save": has(".local/share/openttd/save/Unnamed, 1950-*.sav"),
    "wesnoth:skip-ai": has(".config/wesnoth-1.16/preferences", "skip_ai_moves=yes", exits=True),
    "wesnoth:campaign": has(".config/wesnoth-1.16/saves/HttT-The Elves Besieged-Auto-Save1.gz"),
    "wesnoth:turns": recruited_and_ended_five_turns,
    "supertux:transitions": has(".local/share/supertux2/config", r"\(transitions_enabled #f\)", exits=True),
    "supertux:story": has(".local/share/supertux2/profile1/world1.stsg"),
    "supertux:coins": lambda home, _summary: coins_shown(home / "run/last.png") > 102,
    "mines:flag": has("m.sav", r":O4,4\s+MOVE +:4:F0,5\s+MOVE +:4:F5,2\s+MOVE +:4:O6,2\s*$"),
    "fifteen:solve": has("f.sav", r"STATEPOS:1:4\s+MOVE +:4:M2,2\s+MOVE +:4:M2,3\s+MOVE +:4:M3,3"),
    "fifteen:quit": lambda _home, summary: bool(summary["game_exit"] == 0),
}


@dataclass(frozen=True)
class Result:
    exit_code: int
    files_agree: bool
    summary: dict[str, Any]
    step_seconds: list[float]


def play(name: str, home: Path, offline: bool = True) -> Result:
    """One headless run in an empty home folder."""
    game, task = name.split(":")
    home.mkdir(parents=True, exist_ok=True)
    env = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
    env |= {"HOME": str(home), "AGENTD_CACHE": str(cache_folder()), "LANG": "C.UTF-8"}
    env |= {"SDL_AUDIODRIVER": "dummy", "ALSOFT_DRIVERS": "null"}
    command = [sys.executable, "-m", "agentd", "run", "--game", game, "--task", task, "--headless"]
    command += ["--max-seconds", "1200", "--out", str(home / "run")]
    with (home / "output.txt").open("w") as output:
        prefix = without_network() if offline else []
        done = subprocess.run([*prefix, *command], env=env, cwd=home, stdout=output, stderr=output)
    summary = json.loads((home / "run/summary.json").read_text())
    events = [json.loads(line) for line in (home / "run/events.jsonl").read_text().splitlines()]
    seconds = [event["seconds"] for event in events if event["event"] == "verdict" and event.get("acted")]
    return Result(done.returncode, ORACLES[name](home, summary), summary, seconds)


def report(name: str, results: list[Result]) -> str:
    good = sum(result.exit_code == 0 and result.files_agree for result in results)
    false = sum(result.exit_code == 0 and not result.files_agree for result in results)
    run_s = statistics.median(result.summary["seconds"] for result in results)
    step_s = statistics.median([seconds for result in results for seconds in result.step_seconds] or [0])
    times = f"{run_s:.1f} s a run, {step_s:.2f} s a step"
    return f"{name:<22} {good}/{len(results)} succeeded, {false} false, {times}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(ORACLES), metavar="GAME:TASK")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="keep each run's home folder here")
    options = parser.parse_args()
    subprocess.run(
        [sys.executable, "-m", "agentd", "ground", "--batch", os.devnull], check=True
    )  # fetch the models
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.tasks:
            results = []
            for number in range(options.runs):
                home = (options.keep or Path(scratch)).resolve() / f"{name.replace(':', '-')}-{number}"
                shutil.rmtree(home, ignore_errors=True)
                results.append(play(name, home))
                if results[-1].exit_code:
                    print(f"{home.name}: {results[-1].summary['reason']}", file=sys.stderr)
            print(report(name, results), flush=True)


if __name__ == "__main__":
    main()
