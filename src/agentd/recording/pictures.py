"""Names for targets that no words on the screen lead to: the config's own, and new example pictures."""

import re

import structlog

from agentd.agent.step.places import ConfiguredTargets
from agentd.config.game import GameConfig
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.grids import cells_of
from agentd.perception.observation import Mark, Observation
from agentd.perception.templates import Template
from agentd.recording.saving import free_name

log = structlog.get_logger()

_RADII = (18, 28, 42, 64, 96, 150)
"""A small picture survives more change around it, and a large one tells more look-alikes apart."""
_LEAST_RADIUS = 4
_LEAST_CONTRAST = 12
_NEAR_PX = 16


class ExamplePictures:
    def __init__(self, config: GameConfig, task: str, places: ConfiguredTargets) -> None:
        self._config, self._places = config, places
        self._stem = "-".join(re.findall(r"[^\W_]+", task.casefold())) or "task"
        self.cuttings: dict[str, Image] = {}

    def has(self, words: str) -> bool:
        """Whether a run would take these words for one of the config's names, and not for a label."""
        return self._places.names(words) or self._places.spelled_out(words) != words

    def cell(self, point: Point, seen: Observation) -> Mark | None:
        return next((m for m in cells_of(self._places.with_cells(seen)) if m.box.contains(point)), None)

    def name(self, point: Point, mark: Mark | None, seen: Observation) -> tuple[str, Box]:
        """Of a picture that is found there, and nowhere else. It is cut out unless there is one already."""
        pixels = seen.frame.pixels
        near = mark.box if mark else Box(*point, *point).grow(_NEAR_PX)
        known = [(name, Template(picture)) for name, picture in self.cuttings.items()]
        known += [(name, Template.read(file)) for name, t in self._config.things.items() for file in t.image]
        for name, example in known:
            if (box := _only_place(example, pixels)) and near.contains(box.centre):
                return name, box
        boxes = _cuts(point, mark, Box.of(pixels))
        box = next((box for box in boxes if _singles_out(box, pixels)), None)
        name = free_name(
            f"{self._stem}-picture", {*self._config.things, *self._config.sensors, *self.cuttings}
        )
        if box is None:
            box = boxes[-1]
            log.warning(
                f"No words or picture single out the place of '{name}', so a replay may click a look-alike. "
                "Describe it yourself; for a board, add [grids] and record again."
            )
        self.cuttings[name] = box.crop(pixels).copy()
        return name, box


def _cuts(point: Point, mark: Mark | None, whole: Box) -> list[Box]:
    """From small to large, each with the target in its middle, since that is where a replay clicks."""
    x, y = mark.box.centre if mark else point
    own = [(mark.box.width // 2, mark.box.height // 2)] if mark else []
    least = max((min(size) for size in own), default=0)
    sizes = [*own, *((radius, radius) for radius in _RADII if radius > least)]
    room = max(_LEAST_RADIUS, min(x, whole.x1 - x)), max(_LEAST_RADIUS, min(y, whole.y1 - y))
    boxes = (Box(x, y, x, y).grow(*map(min, size, room)).intersect(whole) for size in sizes)
    return list(dict.fromkeys(boxes))


def _singles_out(box: Box, pixels: Image) -> bool:
    picture = box.crop(pixels)
    return picture.std(axis=(0, 1)).max() >= _LEAST_CONTRAST and _only_place(Template(picture), pixels) == box


def _only_place(example: Template, pixels: Image) -> Box | None:
    if (box := example.find(pixels)) is None:
        return None
    itself = Box(*box.centre, *box.centre).grow(min(_NEAR_PX // 2, box.width // 2, box.height // 2))
    return None if example.find(pixels, [itself]) else box
