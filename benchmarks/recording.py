"""Records tasks from scripted input at a person's pace, and replays each at two window sizes.

python benchmarks/recording.py [--keep DIR] [--replay-only] [GAME:TASK ...]

A replay counts if it exits with 0 and the game's own files agree. The input is in recordings.toml.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import closing, suppress
from pathlib import Path

import psutil

from agentd.bench.tasks.playing import Mode, environment, play, without_network
from agentd.bench.tasks.suite import Case, Oracle
from agentd.config.catalog import load_config
from agentd.game.headless import private_display
from agentd.game.lifecycle import match_of
from agentd.inference.presets import default_name
from agentd.perception.geometry import Box, Point
from agentd.perception.windows import find_window, open_desktop

GAMES = tomllib.loads(Path(__file__).with_name("recordings.toml").read_text("utf-8"))
PAUSE_S = 1.0
GLIDE_STEPS, GLIDE_S = 10, 0.03


def config_text(game: str, task: str, size: list[int]) -> str:
    text = GAMES[game]["config"].replace("WIDTH", str(size[0])).replace("HEIGHT", str(size[1]))
    arguments = GAMES[game]["tasks"][task].get("arguments", "")
    return text.removesuffix('"\n') + f'{arguments}"\n' if arguments else text


def xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True)


def glide(start: Point, end: Point) -> list[object]:
    """The pointer rests there for a moment."""
    words: list[object] = []
    for step in range(1, GLIDE_STEPS + 1):
        x, y = (a + (b - a) * step // GLIDE_STEPS for a, b in zip(start, end, strict=True))
        words += ["mousemove", x, y, "sleep", GLIDE_S]
    return [*words, "sleep", 0.2]


def act(action: str, pointer: Point, client: Box) -> None:
    verb, *rest = action.split()
    if verb in ("click", "drag"):
        start, end = (Point(client.x0 + int(x), client.y0 + int(y)) for x, y in (rest[:2], rest[-2:]))
        pressed = ["sleep", 0.4, *glide(start, end)] if verb == "drag" else ["sleep", 0.1]
        xdotool(*glide(pointer, start), "mousedown", 1, *pressed, "mouseup", 1)
    else:
        xdotool(verb, "--delay", 150, *rest)


def record(game: str, task: str, folder: Path) -> str:
    """Returns what the recorder has added to the config."""
    shutil.rmtree(folder, ignore_errors=True)
    (home := folder / "home").mkdir(parents=True)
    (config := folder / "config" / f"{game}.toml").parent.mkdir()
    config.write_text(text := config_text(game, task, GAMES[game]["sizes"][0]))
    command = [
        sys.executable,
        "-m",
        "agentd",
        "record",
        "--game",
        str(config),
        "--task",
        task,
        "--no-overlay",
    ]
    output = folder / "output.txt"
    with private_display(), closing(open_desktop()) as desktop, output.open("w") as file:
        recorder = subprocess.Popen(
            [*without_network(), *command], env=environment(home), stdout=file, stderr=file
        )
        while "Recording." not in output.read_text() and recorder.poll() is None:
            time.sleep(0.1)
        time.sleep(GAMES[game].get("start_s", 4))
        window = find_window(desktop, match_of(load_config(str(config)).window))
        layout = window and desktop.layout(window)
        assert window and window.pid and layout, output.read_text()
        for action in GAMES[game]["tasks"][task]["input"]:
            act(action, desktop.pointer(), layout.client)
            time.sleep(PAUSE_S)
        time.sleep(PAUSE_S)
        xdotool("key", "F12")
        recorder.wait(120)
        with suppress(psutil.Error):
            psutil.Process(window.pid).kill()
    return config.read_text().removeprefix(text)


def replay(game: str, task: str, size: list[int], folder: Path) -> bool:
    path, recorded = folder / "config" / "replay.toml", (folder / "config" / f"{game}.toml").read_text()
    first, wanted = (config_text(game, task, each) for each in (GAMES[game]["sizes"][0], size))
    path.write_text(wanted + recorded.removeprefix(first))
    if task not in (config := load_config(str(path))).tasks:
        return False
    oracle = Oracle(clicks=1, **GAMES[game]["tasks"][task]["oracle"])  # the depth counts only for goal runs
    case = Case(game, task, path, config, oracle)
    run = play(case, Mode.STEPS, folder / f"{size[0]}x{size[1]}", default_name(), offline=True)
    files = "agree" if run.files_agree else "DISAGREE"
    print(f"{case} at {size[0]}x{size[1]}: exit {run.exit_code}, files {files}. {run.reason}", flush=True)
    return run.success


def main() -> None:
    everything = [f"{game}:{task}" for game in GAMES for task in GAMES[game]["tasks"]]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=everything, metavar="GAME:TASK")
    parser.add_argument("--keep", type=Path, help="keep each config, output and home folder here")
    parser.add_argument("--replay-only", action="store_true", help="replay what --keep has kept")
    options, passed = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for game, task in (name.split(":") for name in options.tasks):
            folder = (options.keep or Path(scratch)).resolve() / f"{game}-{task}"
            if not options.replay_only:
                print(record(game, task, folder), flush=True)
            passed += all([replay(game, task, size, folder) for size in GAMES[game]["sizes"]])  # noqa: C419
    print(f"{passed} of {len(options.tasks)} tasks replay at both sizes.")


if __name__ == "__main__":
    main()
