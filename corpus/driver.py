"""Takes a route's steps, waiting for the picture rather than the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from agentd.errors import AgentdError, GameLostError
from agentd.perception.geometry import Box, Image, Point
from corpus.desktop import Desktop
from corpus.labels import Label, fits, misfits, signature
from corpus.routes import Run

POLL_S = 0.1
GLIMPSE_POLL_S = 0.02
HOVER_S = 0.15
HOLD_S = 0.1
QUIET_S = 0.5
SETTLE_TIMEOUT_S = 2.5
INPUT_TIMEOUT_S = 12.0
SHOT_TIMEOUT_S = 30.0
START_TIMEOUT_S = 90.0
NOISE_LEVEL = 16
MAX_MOVING_SHARE = 0.01
PATCH_REACH = Point(24, 8)


class OffRouteError(AgentdError):
    """The game is not where the route expects it."""


@dataclass
class Driver:
    desktop: Desktop
    run: Run
    labels: list[Label]
    signatures: dict[str, str]
    save: Callable[[str, Image], None]
    strict: bool = False
    """Whether to stop at the first frame that its labels do not fit."""
    patches: dict[str, str] = field(default_factory=dict)
    """The signature seen before each click and key, for later captures to wait for."""
    _last_shot: str = ""
    _clicks: int = 0
    _keys: int = 0

    def drive(self) -> None:
        self._until(lambda frame: bool(frame.any()), START_TIMEOUT_S)
        for step in self.run.steps:
            self.take(step)

    def take(self, step: str) -> None:
        if self.desktop.game.poll() is not None:
            raise GameLostError(f"The game ended before '{step}'. Run `{self.run.command}` to see why.")
        verb, _, rest = step.partition(" ")
        if verb == "wait":
            time.sleep(float(rest))
        elif verb in ("shot", "glimpse"):
            self._keep(rest, self._shot(rest) if verb == "shot" else self._glimpse(rest))
        elif verb == "key":
            self._keys += 1
            self._await(f"key {self._keys}, {rest}", Box(0, 0, *self.run.resolution))
            for key in rest.split():
                self.desktop.xdotool("keydown", key, "sleep", HOLD_S, "keyup", key, "sleep", HOLD_S)
        elif verb == "type":
            self._settle()
            self.desktop.xdotool("type", "--delay", int(HOLD_S * 1000), "--", rest)
        elif verb == "place":
            self._place(*rest.split(maxsplit=2))
        elif verb == "release":
            self.desktop.xdotool("mouseup", 1, "sleep", HOVER_S)
        else:
            self._point(verb, Point(*map(int, rest.split())))

    def _place(self, x: str, y: str, title: str) -> None:
        """A dialog that resizes as it opens lands in a place that depends on timing."""
        self._until(lambda _: bool(self.desktop.windows(title)), SHOT_TIMEOUT_S)
        self._settle()
        for window in self.desktop.windows(title):
            self.desktop.xdotool("windowmove", window, x, y)

    def _point(self, verb: str, point: Point) -> None:
        self.desktop.xdotool("mousemove", *point, "sleep", HOVER_S)
        if verb == "move":
            return
        self._clicks += 1
        (x, y), (across, down) = point, PATCH_REACH
        self._await(f"click {self._clicks} at {x} {y}", Box(x - across, y - down, x + across, y + down))
        button = 3 if verb == "rightclick" else 1
        if verb == "press":
            self.desktop.xdotool("mousedown", button)
        else:
            self.desktop.xdotool("mousedown", button, "sleep", HOLD_S, "mouseup", button, "sleep", HOVER_S)

    def _await(self, name: str, box: Box) -> None:
        """Waits for the box to look as it did when signed. Some never will, since they show moving things."""
        key = f"{self._last_shot or 'start ' + self.run.command}: {name}"
        box = box.intersect(Box(0, 0, *self.run.resolution))
        if key in self.signatures:
            self._until(lambda frame: fits(frame, box, self.signatures[key]), INPUT_TIMEOUT_S)
        self.patches[key] = signature(self._settle(), box)

    def _keep(self, name: str, frame: Image) -> None:
        if self.strict and (wrong := self._misfits(name, frame)):
            self.save(f"{name}.unexpected", frame)
            raise OffRouteError(f"'{wrong[0].target}' did not appear. See {name}.unexpected.png.")
        self.save(name, frame)
        self._last_shot, self._clicks, self._keys = name, 0, 0

    def _shot(self, name: str) -> Image:
        if self.run.park:
            time.sleep(HOVER_S)
            self.desktop.xdotool("mousemove", *self.run.park)
        ready = self._fitting(name)
        self._until(ready, SHOT_TIMEOUT_S)
        frame = self._settle()
        return frame if ready(frame) else self._until(ready, SETTLE_TIMEOUT_S)

    def _glimpse(self, name: str) -> Image:
        return self._until(self._fitting(name), SHOT_TIMEOUT_S, GLIMPSE_POLL_S)

    def _fitting(self, name: str) -> Callable[[Image], bool]:
        return lambda frame: not self._misfits(name, frame)

    def _misfits(self, name: str, frame: Image) -> list[Label]:
        signed = [label for label in self.labels if label.shot == name and label.key in self.signatures]
        return misfits(frame, signed, self.signatures)

    def _until(self, ready: Callable[[Image], bool], timeout_s: float, poll_s: float = POLL_S) -> Image:
        deadline = time.perf_counter() + timeout_s
        while not ready(frame := self.desktop.grab()) and time.perf_counter() < deadline:
            time.sleep(poll_s)
        return frame

    def _settle(self) -> Image:
        """Gives up early, since animated backgrounds never settle."""
        deadline = time.perf_counter() + SETTLE_TIMEOUT_S
        frame = self.desktop.grab()
        while time.perf_counter() < deadline:
            time.sleep(QUIET_S)
            before, frame = frame, self.desktop.grab()
            if np.mean(cv2.absdiff(before[::4, ::4], frame[::4, ::4]) > NOISE_LEVEL) <= MAX_MOVING_SHARE:
                break
        return frame
