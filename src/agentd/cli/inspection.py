"""Perception and grounding on single pictures, outside a run."""

import json
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.conditions.sensors import MOTION_S
from agentd.agent.step.places import ConfiguredTargets
from agentd.agent.step.steering.menus import MenuWatch
from agentd.agent.tick.sightings import KindInSight, kinds_of, noteworthy
from agentd.config.catalog import choose_config
from agentd.config.game import GameConfig
from agentd.errors import GameLostError, UsageError
from agentd.game.lifecycle import match_of, no_window
from agentd.grounding.localizer import Localizer
from agentd.grounding.result import Grounding
from agentd.grounding.sight.sight import Sight
from agentd.inference.embeddings import Embedder
from agentd.inference.local import open_model
from agentd.inference.model import Model, ModelCallError
from agentd.inference.recognisers import recogniser_file
from agentd.perception.capture import RATE, Camera
from agentd.perception.drawing import draw_marks
from agentd.perception.geometry import Box
from agentd.perception.grids import shown_marks
from agentd.perception.images import read_image, write_image
from agentd.perception.observation import Frame, Mark, Observation
from agentd.perception.perceiver import FreshReader, Perceiver
from agentd.perception.regions import draw_regions
from agentd.perception.things.tracker import ThingTracker
from agentd.perception.windows import GameWindow, find_window, open_desktop
from agentd.run.narrator import reading_text
from agentd.tomlfile import read_lines

MAX_BATCH_BYTES = 100_000_000
_REDRAW_S = 0.3
_WATCH_S, _STILL_S = 1.5, 0.3
"""How long a window is watched for things, and how long one on which nothing stirs."""
_RED = (0, 0, 255)


class Sensed(NamedTuple):
    name: str
    value: float | None
    reason: str
    """Why the value is unknown."""
    box: Box | None


def take_frames(
    image: Path | None, game: str | None, title: str | None, world: ThingTracker | None = None
) -> list[Frame]:
    """A picture alone, or a live window's last moment. With a `world`, the window is watched for things."""
    if (image and title) or not (image or game is not None or title is not None):
        raise UsageError("Give either an image, or --game or --window for a live window.")
    if image:
        return [Frame.of(read_image(image))]
    wanted = choose_config(game, title)[1].window
    with closing(open_desktop()) as desktop:
        if (info := find_window(desktop, match_of(wanted))) is None:
            raise no_window(desktop, wanted, "Start the game first.")
        window = GameWindow(desktop, info)
        if not window.in_front():  # the terminal may be covering it
            window.focus()
            time.sleep(_REDRAW_S)
        with closing(Camera(window)) as camera:
            if frames := _watch(camera, world):
                return frames
            raise GameLostError(f"The window '{info.title}' is minimised or off screen. Restore it.")


def _watch(camera: Camera, world: ThingTracker | None) -> list[Frame] | None:
    frames, first = deque[Frame](maxlen=round(MOTION_S * RATE) + 2), None
    while frame := camera.grab():
        first = first or frame
        frames.append(frame)
        if world:
            world.see(frame)
        seconds = MOTION_S if world is None else _STILL_S if frame.pixels is first.pixels else _WATCH_S
        is_enough = world is None or len(frames) == frames.maxlen  # a kind takes a few frames, however slow
        if frame.time - first.time >= seconds and is_enough:
            return list(frames)
        time.sleep(max(0.0, frame.time + 1 / RATE - time.perf_counter()))
    return None


def kinds_on(seen: Observation, world: ThingTracker) -> list[KindInSight]:
    """On a menu, only what moves is a thing."""
    is_menu = MenuWatch().menu_on(seen)
    return kinds_of(thing for thing in noteworthy(world, seen.labels) if thing.has_moved or not is_menu)


class Viewer:
    """Sees a frame as a run with that config would."""

    def __init__(self, config: GameConfig | None) -> None:
        self.recogniser = recogniser_file(config.language) if config else None
        self._perceiver = Perceiver(self.recogniser)
        self._evaluator = ConditionEvaluator(
            config.sensors if config else {}, WrittenFiles([], {}), self._perceiver.read_line
        )
        grids, things = (config.grids, config.things) if config else ({}, {})
        self.places = ConfiguredTargets(grids, self._evaluator, self._perceiver, things)

    def observe(self, frames: list[Frame]) -> Observation:
        """The last of them. An answer must not depend on the picture before."""
        for frame in frames:
            self._evaluator.pixel_sensors.see(frame)
        self._perceiver.reset()
        return self.places.with_cells(self._perceiver.observe(frames[-1]))

    def sensors(self, seen: Observation) -> list[Sensed]:
        readings = {n: self._evaluator.explained(n, seen) for n in self._evaluator.pixel_sensors.sensors}
        areas = self._evaluator.pixel_sensors.outlines(seen.frame)  # by now, templates know their sizes
        return [Sensed(n, *reading, areas.get(n)) for n, reading in readings.items()]


def save_marked(
    path: Path,
    seen: Observation,
    found: Grounding | None = None,
    sensors: Sequence[Sensed] = (),
    things: Sequence[Mark] = (),
) -> None:
    picture = draw_marks(seen.frame.pixels, (*shown_marks(seen), *things), found.mark if found else None)
    draw_regions(picture, [(f"{name} {reading_text(value)}", box) for name, value, _, box in sensors if box])
    if found and found.point and not found.mark:
        cv2.drawMarker(picture, found.point, _RED, cv2.MARKER_TILTED_CROSS, 24, 3)
    try:
        write_image(path, picture)
    except OSError as error:
        raise UsageError(f"Cannot save the picture: {error}. Name another file, ending in .png.") from error


def read_batch(path: Path) -> list[str]:
    return [line for _, line in read_lines(path, MAX_BATCH_BYTES)]


def parse_request(line: str, folder: Path) -> tuple[Path, str]:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The line is not JSON: {error}.") from error
    fields = [request.get(name) if isinstance(request, dict) else None for name in ("image", "target")]
    if not all(isinstance(field, str) and field.strip() and "\0" not in field for field in fields):
        raise UsageError('The line needs the strings "image" and "target".')
    return folder / str(fields[0]).replace("\\", "/"), str(fields[1])


class PictureLocalizer:
    def __init__(self, model: Model, path: str | None, config: GameConfig | None = None) -> None:
        self._name, self._path = model.preset.name, path
        self._viewer = Viewer(config)
        self._localizer = Localizer(
            model, Embedder(), read=FreshReader(self._viewer.recogniser), sight=Sight()
        )
        self._seen: Observation | None = None

    @classmethod
    @contextmanager
    def open(
        cls, model_name: str, path: str | None, config: GameConfig | None = None
    ) -> Iterator["PictureLocalizer"]:
        with closing(open_model(model_name)) as model:
            yield cls(model, path, config)

    def answer(self, frame: Frame, target: str, save: Path | None = None) -> dict[str, Any]:
        began = time.perf_counter()
        if self._seen is None or self._seen.frame is not frame:
            self._seen = self._viewer.observe([frame])
        target = self._viewer.places.spelled_out(target)
        if self._viewer.places.names(target):
            found = self._viewer.places.locate(target, self._seen)
        else:
            found = self._localizer.locate(target, self._seen, path=self._path)
        seconds = time.perf_counter() - began
        if save:
            save_marked(save, self._seen, found)
        return {
            "point": list(found.point) if found.point else None,
            "path": found.path,
            "confidence": round(float(found.confidence), 3),
            "model": self._name,
            "seconds": round(seconds, 3),
            "label": found.mark.text if found.mark else None,
            "reason": found.reason,
        }

    def answer_batch(self, lines: list[str], folder: Path) -> Iterator[dict[str, Any]]:
        loaded: dict[Path, Frame] = {}
        for line in lines:
            try:
                image, target = parse_request(line, folder)
                loaded = {image: loaded.get(image) or Frame.of(read_image(image))}
                yield self.answer(loaded[image], target)
            except (UsageError, ModelCallError) as error:
                yield {"point": None, "error": str(error)}
