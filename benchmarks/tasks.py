"""Plays the shipped configs' tasks as a suite of `agentd bench tasks`.

python benchmarks/tasks.py [--runs 10] [--keep DIR] [GAME:TASK ...]

They have no oracles.toml, because two of them take code to judge.
"""

import argparse
import gzip
import re
import tempfile
from pathlib import Path

from agentd.bench.tasks.benchmark import run_suite, tabulate
from agentd.bench.tasks.playing import Mode
from agentd.bench.tasks.suite import SHIPPED, Case, Oracle
from agentd.config.catalog import load_config
from agentd.inference.presets import default_name
from agentd.perception.images import read_image
from agentd.perception.numbers import read_number
from agentd.perception.observation import Frame
from agentd.perception.perceiver import Perceiver

MAX_SECONDS = 1200
WESNOTH = ".config/wesnoth-1.16"
SUPERTUX = ".local/share/supertux2"


class RecruitedAndEndedFiveTurns(Oracle):
    def agrees(self, home: Path, game_exit: int | None) -> bool:
        """The last autosave must be that of turn 6, and its replay must hold a recruit of ours."""
        saves = sorted(home.glob(self.file))
        if not saves or not saves[-1].name.endswith("Save6.gz"):
            return False
        replay = gzip.decompress(saves[-1].read_bytes()).decode()
        return len(re.findall(r"from_side=1\s+\[recruit\]", replay)) == 1


class CollectedCoins(Oracle):
    def agrees(self, home: Path, game_exit: int | None) -> bool:
        """A level that is opened directly saves nothing, so this reads the whole last frame anew."""
        frame = Frame.of(read_image(home / self.file))
        corner = frame.window.part((0.8, 0, 1, 0.1))
        labels = [mark for mark in Perceiver().observe(frame).labels if corner.contains(mark.box.centre)]
        return any((read_number(mark.text).value or 0) > 102 for mark in labels)


def has(file: str | None, pattern: str = "", exits: bool = False) -> Oracle:
    return Oracle(clicks=1, file=file, pattern=pattern, exits=exits)  # the depth counts only for goal runs


ORACLES = {
    "openttd:euro": has(".config/openttd/openttd.cfg", "^currency = EUR", exits=True),
    "openttd:save": has(".local/share/openttd/save/Unnamed, 1950-*.sav"),
    "wesnoth:skip-ai": has(f"{WESNOTH}/preferences", "skip_ai_moves=yes", exits=True),
    "wesnoth:campaign": has(f"{WESNOTH}/saves/HttT-The Elves Besieged-Auto-Save1.gz"),
    "wesnoth:turns": RecruitedAndEndedFiveTurns(clicks=1, file=f"{WESNOTH}/saves/*Auto-Save?.gz"),
    "supertux:transitions": has(f"{SUPERTUX}/config", r"\(transitions_enabled #f\)", exits=True),
    "supertux:story": has(f"{SUPERTUX}/profile1/world1.stsg"),
    "supertux:coins": CollectedCoins(clicks=1, file="run/last.png"),
    "mines:flag": has("m.sav", r":O4,4\s+MOVE +:4:F0,5\s+MOVE +:4:F5,2\s+MOVE +:4:O6,2\s*\Z"),
    "fifteen:solve": has("f.sav", r"STATEPOS:1:4\s+MOVE +:4:M2,2\s+MOVE +:4:M2,3\s+MOVE +:4:M3,3"),
    "fifteen:quit": has(None, exits=True),
}


def shipped_case(name: str) -> Case:
    game, task = name.split(":")
    path = SHIPPED.parent / f"{game}.toml"
    return Case(game, task, path, load_config(str(path)), ORACLES[name], max_seconds=MAX_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(ORACLES), metavar="GAME:TASK")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="keep results.json and each run's home folder here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = (options.keep or Path(scratch)).resolve()
        cases = [shipped_case(name) for name in options.tasks]
        print(tabulate(run_suite(cases, [Mode.STEPS], options.runs, default_name(), out)))


if __name__ == "__main__":
    main()
