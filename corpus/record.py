"""Records play for `agentd bench speed`: `python -m corpus.record [NAME...]`."""

import argparse
import shutil
import signal
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import structlog
from pydantic import Field

from agentd.bench.speed.recordings import FRAME_S, SIZES, PlayKind
from agentd.errors import AgentdError, GameLostError, UsageError
from agentd.perception.geometry import Image, Point
from agentd.perception.images import write_image
from agentd.perception.observation import Frame, Mark
from agentd.perception.perceiver import Perceiver
from agentd.perception.words import resembles_phrase
from agentd.tomlfile import Table, load_table
from corpus.capture import require_packages
from corpus.desktop import Desktop, launch
from corpus.labels import FOLDER
from corpus.routes import Run

FRAMES_A_STEP, FRAMES_TO_AIM = 15, 4
HOLD_S = 0.2
FIND_S, STALL_S = 25.0, 5.0

_Step = Annotated[str, Field(pattern=r"^(hover|click|key|hold) .+")]


class Play(Table):
    packages: list[str]
    command: str
    files: dict[str, str] = {}
    before: list[_Step]
    """Taken before the recording begins."""
    steps: list[_Step]


class Plays(Table):
    format: Literal[1]
    play: dict[str, Play]


@dataclass
class Recorder:
    desktop: Desktop
    perceiver: Perceiver
    moving: bool
    """The game changes every frame. Where it draws slowly here, repeats would make it pass for still."""
    frames: list[Image] = field(default_factory=list)

    def take(self, step: str) -> None:
        verb, _, rest = step.partition(" ")
        left = FRAMES_A_STEP
        if verb in ("hover", "click"):
            self.desktop.xdotool("mousemove", *self._find(rest))
        if verb == "click":
            self._record(FRAMES_TO_AIM)
            left -= FRAMES_TO_AIM
            self.desktop.xdotool("mousedown", 1, "sleep", HOLD_S, "mouseup", 1)
        elif verb != "hover":
            self.desktop.xdotool("keydown", rest, *(("sleep", HOLD_S, "keyup", rest) * (verb == "key")))
        self._record(left)
        if verb == "hold":
            self.desktop.xdotool("keyup", rest)

    def _find(self, label: str) -> Point:
        deadline, marks = time.perf_counter() + FIND_S, tuple[Mark, ...]()
        while time.perf_counter() < deadline:
            marks = self.perceiver.observe(Frame.of(self.desktop.grab())).labels
            if found := [mark for mark in marks if resembles_phrase(mark.text, label)]:
                return min(found, key=lambda mark: (label not in mark.text, len(mark.text))).box.centre
            time.sleep(1)
        seen = ", ".join(mark.text for mark in marks)
        raise GameLostError(f"'{label}' did not appear; the screen says: {seen}. Mend corpus/play.toml.")

    def _record(self, count: int) -> None:
        for _ in range(count):
            began, frame = time.perf_counter(), self.desktop.grab()
            while self.moving and self.frames and np.array_equal(frame, self.frames[-1]):
                if time.perf_counter() - began > STALL_S:
                    raise GameLostError("The picture stands still, though it should move. Check the steps.")
                time.sleep(FRAME_S)
                frame = self.desktop.grab()
            same = self.frames and np.array_equal(frame, self.frames[-1])
            self.frames.append(self.frames[-1] if same else frame)
            time.sleep(max(0.0, began + FRAME_S - time.perf_counter()))


def record(name: str, play: Play, size: tuple[int, int], perceiver: Perceiver, folder: Path) -> None:
    command = play.command.format(width=size[0], height=size[1])
    with launch(Run(command=command, resolution=size, files=play.files, steps=[])) as desktop:
        recorder = Recorder(desktop, perceiver, moving=False)
        for step in play.before:
            recorder.take(step)
        recorder = Recorder(desktop, perceiver, moving=not name.startswith(PlayKind.STILL))
        for step in play.steps:
            recorder.take(step)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, frame in enumerate(recorder.frames):
        path = folder / f"{number:04}.png"
        if number and frame is recorder.frames[number - 1]:
            path.hardlink_to(folder / f"{number - 1:04}.png")
        else:
            write_image(path, frame)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m corpus.record", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of a name, such as still or 720p")
    parser.add_argument("--to", type=Path, default=FOLDER / "frames" / "play", metavar="DIR")
    options = parser.parse_args()
    plays = load_table(FOLDER / "play.toml", Plays).play
    every = {f"{name}-{label}": (play, size) for label, size in SIZES.items() for name, play in plays.items()}
    chosen = [name for name in every if not options.names or any(part in name for part in options.names)]
    if not chosen:
        raise UsageError(f"No recording has such a name. They are: {', '.join(every)}.")
    require_packages(package for name in chosen for package in every[name][0].packages)
    perceiver = Perceiver()
    for name in chosen:
        structlog.get_logger().info("recording", name=name)
        record(name, *every[name], perceiver, options.to / name)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the game is ended too
    try:
        main()
    except AgentdError as error:
        sys.stderr.write(f"{error}\n")
        sys.exit(error.exit_code)
