"""One game, played once by the real `agentd run`, on a private display and in an empty home folder."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import tomlkit

from agentd.bench.play.oracles import Gauges, Scorekeeper, Standing, TallyFile
from agentd.bench.play.suite import TASK, SuiteGame
from agentd.bench.tasks.playing import environment
from agentd.config.game import Window
from agentd.errors import AgentdError
from agentd.game import processes
from agentd.game.headless import private_display
from agentd.game.lifecycle import match_of
from agentd.perception.windows import open_desktop
from agentd.run.records import EVENTS, GAME_LOG

_SCREEN = (1600, 1400)  # a turned game is tall
_POLL_S = 0.25
_LONGEST_START_S = 120
_EXIT_S = 15


@dataclass(frozen=True)
class Fixture:
    """What is played."""

    name: str
    entry: SuiteGame
    turned: bool
    seconds: float

    def __str__(self) -> str:
        return self.name + "-turned" * self.turned


@dataclass(frozen=True)
class Played:
    game: str
    seed: int
    tally: dict[str, float] | None
    """None if the play never began, or the game did not last."""
    frames_a_second: float | None
    gave_up: str | None
    """Why agentd ended, if it did so before the time was up."""
    pace: dict[str, float]
    """Of the tick, in the run's last stretch of steering."""


def play(fixture: Fixture, seed: int, home: Path, model: str, prefix: Sequence[str] = ()) -> Played:
    """A game goes on to its time even if agentd gives up, so that giving up spares no losses."""
    entry, command = fixture.entry, [*prefix, sys.executable, "-m", "agentd", "run"]
    command += ["--game", str(_furnish(home, fixture, seed)), "--model", model, "--out", str(home / "run")]
    command += ["--goal", entry.goal or ""] if entry.arcade else ["--task", TASK]
    command += [
        "--max-seconds",
        f"{fixture.seconds + _LONGEST_START_S:g}",
        "--no-overlay",
        "--record-mb",
        "20",
    ]
    with ExitStack() as stack:
        stack.enter_context(private_display(_SCREEN))
        oracle = stack.enter_context(closing(_oracle(entry, home)))
        output = stack.enter_context((home / "output.txt").open("w"))
        run = subprocess.Popen(command, env=environment(home), stdout=output, stderr=output)
        game: list[psutil.Process] = []
        stack.callback(_end, run, game)
        reading = _watch(oracle, fixture.seconds, run, game, home)
        ended_early = not reading or run.poll() is not None
    try:
        reason = json.loads((home / "run" / "summary.json").read_text("utf-8"))["reason"]
    except (OSError, ValueError) as error:
        said = (home / "output.txt").read_text(errors="replace").strip()[-500:]
        raise AgentdError(f"A run of {fixture} left no record. It said: {said}") from error
    tally, rate = (reading.tally, reading.frames_a_second) if reading else (None, None)
    return Played(str(fixture), seed, tally, rate, reason if ended_early else None, _pace(home))


def _pace(home: Path) -> dict[str, float]:
    events = map(json.loads, (home / "run" / EVENTS).read_text("utf-8").splitlines())
    return next((event["pace"] for event in reversed(list(events)) if event["event"] == "steered"), {})


def _furnish(home: Path, fixture: Fixture, seed: int) -> Path:
    """Returns the config's file."""
    shutil.rmtree(home, ignore_errors=True)
    command = [
        "agentd",
        "arcade",
        fixture.entry.arcade or "",
        "--seed",
        str(seed),
        *["--turned"] * fixture.turned,
    ]
    command += ["--seconds", f"{fixture.seconds:g}", "--tally", str(home / "tally.json")]
    config = tomlkit.dumps(fixture.entry.tables(fixture.seconds, command))
    for name, text in {**fixture.entry.home, f"{fixture}.toml": config}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
    return home / f"{fixture}.toml"


def _oracle(entry: SuiteGame, home: Path) -> Scorekeeper:
    if entry.arcade:
        return TallyFile(home / "tally.json")
    window = Window.model_validate(entry.config["window"])
    return Gauges(entry.gauges, home / "run" / GAME_LOG, open_desktop(), match_of(window))


def _watch(
    oracle: Scorekeeper, seconds: float, run: subprocess.Popen[bytes], game: list[psutil.Process], home: Path
) -> Standing | None:
    """Until the time is played, or cannot be. It notes the game's process in `game`."""
    began = time.perf_counter()
    while time.perf_counter() - began < seconds + _LONGEST_START_S:
        game[:] = game or _launched(home)
        has_ended, game_has_ended = run.poll() is not None, bool(game) and not _is_alive(game[0])
        reading = oracle.read()
        if reading and reading.seconds >= seconds - 0.02:
            return reading
        if game_has_ended or (has_ended and not reading):
            break
        time.sleep(_POLL_S)
    return None


def _launched(home: Path) -> list[psutil.Process]:
    with suppress(OSError, ValueError, psutil.Error):  # the file is not there, or not whole, yet
        for event in map(json.loads, (home / "run" / "events.jsonl").read_text("utf-8").splitlines()):
            if event["event"] == "launched":
                return [psutil.Process(event["pid"])]
    return []


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _end(run: subprocess.Popen[bytes], game: list[psutil.Process]) -> None:
    run.terminate()
    try:
        run.wait(_EXIT_S)
    except subprocess.TimeoutExpired:
        run.kill()
        run.wait()
    processes.end(game)
