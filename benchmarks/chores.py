"""Long chores and stop_when in the test game, judged by the game's own log.

python benchmarks/chores.py [--rounds 200] [--stops 5] [--keep DIR] [rounds|stop ...]
"""

import argparse
import contextlib
import io
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.camp import BATTLE, CLOSE_POPUPS, LOW_HEALTH, camp
from tests.support.runs import Run


def play(run: Run) -> int:
    with contextlib.redirect_stdout(io.StringIO()):
        return run.play()


def rounds(folder: Path, options: argparse.Namespace) -> tuple[bool, str]:
    """stop_when is on all the while, and must let every loading screen pass."""
    count = options.rounds
    task = (
        f'steps = [{{ repeat = {count}, steps = {BATTLE} }}]\ndone_when.text = "Wins {count}"\n{LOW_HEALTH}'
    )
    game = "--popup-every", 30, "--delay", 0.5, "--loads", 0.15, "--loading", 1, "--swallow", 7, 70, 140
    memory = []
    with camp(folder, task, CLOSE_POPUPS, *game).start("--headless", "--record-mb", 20) as run:
        daemon = psutil.Process(run.process.pid)
        while run.process.poll() is None:
            with contextlib.suppress(psutil.Error):
                if count / 10 <= len(run.received("round")) < count:
                    memory.append(daemon.memory_info().rss / 1e6)
            time.sleep(5)
    fights, won = len(run.received("fight")), len(run.received("round"))
    loads = sum(screen["name"] in ("black", "words", "picture") for screen in run.received("screen"))
    first, last = (statistics.median(part or [0]) for part in (memory[:5], memory[-5:]))
    return run.process.returncode == 0 and fights == won == count, (
        f"{run.summary['outcome']}, {fights} fights and {won} wins for {count} rounds, "
        f"{len(run.received('popup'))} pop-ups, {loads} loading screens, {len(run.rungs)} rungs, "
        f"{run.summary['seconds'] / count:.1f} s a round, "
        f"{first:.0f} MB after a tenth and {last:.0f} MB at the end"
    )


def stop(folder: Path, options: argparse.Namespace) -> tuple[bool, str]:
    """From the game's drawing of the short bar to the run's summary being on disk."""
    seconds = []
    for seed in range(options.stops):
        game = "--seed", seed, "--wound-in", 2, "--delay", 1.5, "--battle", 2
        run = camp(
            folder / str(seed), f"steps = [{{ repeat = 5, steps = {BATTLE} }}]\n{LOW_HEALTH}", "", *game
        )
        if play(run) != 3 or "stop_when" not in run.summary["reason"] or not run.received("health"):
            return False, f"stop_when did not end the run as it should: {run.summary['reason']}"
        seconds.append((run.out / "summary.json").stat().st_mtime - run.received("health")[0]["time"])
    return max(seconds) <= 1, f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"


PARTS = {"rounds": rounds, "stop": stop}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="|".join(PARTS))
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--stops", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="keep the run folders here")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        base = (options.keep or Path(scratch)).resolve()
        base.mkdir(parents=True, exist_ok=True)
        for name in options.parts:
            met, figures = PARTS[name](Path(tempfile.mkdtemp(prefix=f"{name}-", dir=base)), options)
            missed = missed or not met
            print(
                f"{name:<7} {'met' if met else 'MISSED'}: {figures} (load {os.getloadavg()[0]:.1f})",
                flush=True,
            )
    sys.exit(missed)


if __name__ == "__main__":
    main()
