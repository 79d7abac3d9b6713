"""The benchmark's game on a display, and `agentd run` against it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil

from agentd.bench.speed.figures import Settings
from agentd.children import module_command
from agentd.errors import AgentdError
from agentd.game import processes
from agentd.game.headless import private_display
from agentd.perception.geometry import Point
from agentd.perception.windows import Match, find_window, open_desktop
from agentd.run.records import EVENTS

_SCREEN = (2560, 1440)
"""With room for the overlay beside the game."""
_WINDOW_S = 60
_LOAD_S = 900
_STOP_S = 15
_POLL_S = 0.1


class UnmeasurableError(AgentdError):
    """This computer cannot give the figure."""


@dataclass(frozen=True)
class Arena:
    folder: Path
    config: Path
    origin: Point
    """Of the window, on the screen."""

    def game_log(self) -> list[dict[str, Any]]:
        return _json_lines(self.folder / "game.jsonl")

    def events(self, name: str) -> list[dict[str, Any]]:
        return [event for event in _json_lines(self.folder / "run" / EVENTS) if event["event"] == name]


@contextlib.contextmanager
def arena(
    settings: Settings, mode: Literal["menus", "still", "flashes", "rounds"], tables: str
) -> Iterator[Arena]:
    """On Linux the display is private. Elsewhere the guard keeps all input to the game's own window."""
    folder, title = settings.out.resolve() / mode, f"Speed trial {os.getpid()} {mode}"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(folder / "run", ignore_errors=True)  # or its steps would pass for this run's
    (config := folder / "game.toml").write_text(f'format = 1\n[window]\ntitle = "{title}"\n{tables}', "utf-8")
    command = module_command(f"{__package__}.game", mode, title, str(folder / "game.jsonl"))
    qt = {"QT_ENABLE_HIGHDPI_SCALING": "0"} | ({"QT_QPA_PLATFORM": "xcb"} if sys.platform == "linux" else {})
    with contextlib.ExitStack() as stack:
        try:
            if sys.platform == "linux":
                stack.enter_context(private_display(_SCREEN))
            desktop = stack.enter_context(contextlib.closing(open_desktop()))
        except AgentdError as error:
            raise UnmeasurableError(str(error)) from error
        log = stack.enter_context((folder / "game.log").open("wb"))
        game = stack.enter_context(  # it ends when its stdin closes
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=os.environ | qt)
        )
        end = time.perf_counter() + _WINDOW_S
        while not ((info := find_window(desktop, Match(title))) and (layout := desktop.layout(info))):
            if game.poll() is not None or time.perf_counter() > end:
                raise UnmeasurableError(f"The benchmark's window did not open. See {log.name}.")
            time.sleep(_POLL_S)
        yield Arena(folder, config, Point(layout.client.x0, layout.client.y0))


@contextlib.contextmanager
def agentd_run(place: Arena, model: str) -> Iterator[psutil.Popen]:
    """As a player starts it, overlay included. Yields once the first step has begun."""
    command = module_command("agentd", "run", "--game", str(place.config), "--model", model)
    command += ["--out", str(place.folder / "run"), "--record-mb", "20"]
    with (place.folder / "run.log").open("wb") as log:
        run = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        end = time.perf_counter() + _LOAD_S
        while not place.events("step") and run.poll() is None and time.perf_counter() < end:
            time.sleep(_POLL_S)
        if run.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                yield run
        if run.poll() is not None or not place.events("step"):
            raise UnmeasurableError(f"The run ended early. See {log.name}.")
        if pauses := place.events("paused"):
            raise UnmeasurableError(f"The run was paused ({pauses[0]['reason']}). Leave the computer alone.")
    finally:
        if run.poll() is None:
            processes.end(family(run)[:1])
        run.wait(_STOP_S)


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _json_lines(path: Path) -> list[dict[str, Any]]:
    """Whole lines only: the file may still be growing."""
    text = path.read_text("utf-8", "replace") if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]
