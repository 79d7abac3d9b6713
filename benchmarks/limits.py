"""CPU time and peak memory at a usual size and at ten times that size.

Usage: python benchmarks/limits.py
"""

import itertools
import random
import string
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np

from agentd.actuation.guard import Guard
from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.tick.lookout import may_hold
from agentd.config.catalog import load_config
from agentd.config.conditions import Condition
from agentd.grounding.ranking.ranker import Ranker
from agentd.inference.embeddings import Embedder
from agentd.perception.geometry import Box
from agentd.perception.images import read_image, write_image
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.report import write_report
from agentd.run.records import RunRecord, mark_json

Work = Callable[[], object]
REPEATS = 5
WINDOW = "[window]\ntitle = 'Game'\n"


def config(folder: Path, steps: int) -> Work:
    step = "{ intent = 'click Options', expect = { text = 'Sound' } },\n"
    (path := folder / "game.toml").write_text(f"{WINDOW}[tasks.a]\nsteps = [{step * steps}]")
    return lambda: load_config(str(path))


def conditions(folder: Path, depth: int) -> Work:
    """A hundred checks of that depth."""
    nested = "{ all = [{ text = 'a' }, " * depth + "{ text = 'b' }" + "] }" * depth
    steps = f"{{ check = {nested} }},\n" * 100
    (path := folder / "game.toml").write_text(f"{WINDOW}[tasks.a]\nsteps = [{steps}]")
    return lambda: load_config(str(path))


def image(folder: Path, megapixels: int) -> Work:
    blocks = np.random.default_rng(1).integers(0, 256, (125, 125 * megapixels, 3), np.uint8)
    write_image(path := folder / "frame.png", blocks.repeat(8, axis=0).repeat(8, axis=1))
    return lambda: read_image(path)


def screen(count: int, seed: int) -> Observation:
    chance, marks = random.Random(seed), []
    for n in range(count):
        text = " ".join("".join(chance.choices(string.ascii_lowercase, k=6)).title() for _ in range(2))
        marks.append(Mark(n + 1, Box(0, 0, 150, 20).shift(n % 10 * 190, n // 10 * 34), text, Kind.BUTTON))
    return Observation(Frame.of(np.zeros((1, 1920, 3), np.uint8).repeat(1080, 0)), tuple(marks), Scene.MENU)


def marks(_folder: Path, count: int) -> Work:
    """Ranking a target and both safety rules, on labels that no cache has seen."""
    ranker, evaluator = Ranker(Embedder()), ConditionEvaluator({}, WrittenFiles([], {}), lambda _pixels: "")
    guard = Guard(None, ["Multiplayer"], [])  # type: ignore[arg-type]
    screens = iter([screen(count, count + seed) for seed in range(REPEATS + 2)])

    def work() -> object:
        seen = next(screens)
        target = seen.marks[-1]
        barred = (
            may_hold(Condition(text="real money"), seen, evaluator),
            guard.forbids(seen, target.box.centre),
        )
        return ranker.rank(target.text, seen), barred

    return work


def run_folder(folder: Path, steps: int) -> Work:
    """Recording the steps' events, and writing the report."""
    view = {"image": None, "size": [1920, 1080], "scene": "menu"}
    seen, numbers = view | {"marks": [mark_json(mark) for mark in screen(30, 1).marks]}, itertools.count()

    def work() -> object:
        record = RunRecord(folder / str(next(numbers)), "game", 0)
        for step in range(1, steps + 1):
            common = {"time": step, "level": "info", "step": step, "intent": "click Options"}
            record.write_event(common | {"event": "step"})
            verdict = {"verdict": "confirmed", "reason": "it changed", "seconds": 1}
            record.write_event(common | verdict | {"event": "verdict", "before": seen, "after": seen})
        record.finish({"outcome": "stopped", "reason": "Stopped."}, None)
        return write_report(record.folder)

    return work


CASES = [
    ("config, steps", config, 100),
    ("conditions, depth", conditions, 1),
    ("image, megapixels", image, 2),
    ("marks on a frame", marks, 30),
    ("run folder, steps", run_folder, 50),
]


def measure(build: Callable[[Path, int], Work], size: int) -> tuple[float, float]:
    """The least CPU milliseconds of a few tries, and the peak megabytes that Python and numpy allocate."""
    with tempfile.TemporaryDirectory() as folder:
        work, times = build(Path(folder), size), []
        work()
        for _ in range(REPEATS):
            began = time.process_time()
            work()
            times.append(time.process_time() - began)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return 1000 * min(times), peak / 1e6


def main() -> None:
    for name, build, size in CASES:
        (ms, mb), (more_ms, more_mb) = measure(build, size), measure(build, 10 * size)
        print(
            f"{name:18} {size:4} -> {10 * size:4}  {ms:6.1f} -> {more_ms:6.1f} ms ({more_ms / ms:4.1f}x)  "
            f"{mb:6.2f} -> {more_mb:6.2f} MB ({more_mb / mb:4.1f}x)"
        )


if __name__ == "__main__":
    main()
