"""Targets that the config itself places: a grid's cells, named things, and what a position sensor finds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.config.realtime import Grid
from agentd.config.things import NamedThing, thing_named
from agentd.grounding.examples import locate_example
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box, Image
from agentd.perception.grids import FIRST_ID, Board, WithCells, cells_of, parse_cell
from agentd.perception.observation import Observation, Scene
from agentd.perception.perceiver import Perceiver

PATH = "config"


class ConfiguredTargets:
    """Finds such targets without a model. Use it on the perception thread."""

    def __init__(
        self,
        grids: Mapping[str, Grid],
        evaluator: ConditionEvaluator,
        perceiver: Perceiver,
        things: Mapping[str, NamedThing] | None = None,
    ) -> None:
        self._things = things or {}
        self._grids, self._evaluator, self._perceiver = grids, evaluator, perceiver
        self._boards: dict[str, Board] = {}
        first = FIRST_ID
        for name, grid in grids.items():
            self._boards[name] = Board(name, grid.region, (grid.columns, grid.rows), grid.states, first)
            first += grid.columns * grid.rows

    def with_cells(self, seen: Observation) -> Observation:
        if not self._grids or seen.scene is Scene.LOADING:
            return seen
        shown = [
            n for n, grid in self._grids.items() if not grid.when or self._evaluator.holds(grid.when, seen)
        ]
        cells = [cell for name in shown for cell in self._boards[name].marks(seen, self._digits)]
        return replace(WithCells(**vars(seen)), cells=tuple(cells))

    def spelled_out(self, description: str) -> str:
        """A thing's own words in place of its name. Safe from any thread."""
        thing = thing_named(description, self._things)
        return thing.words if thing and thing.words else description

    def names(self, description: str) -> bool:
        """Whether it names a cell, a pictured thing or a position sensor. Safe from any thread."""
        return bool(
            parse_cell(description, self._grids) or self._pictures(description) or self._sensor(description)
        )

    def locate(self, description: str, seen: Observation, avoid: Sequence[Box] = ()) -> Grounding:
        """`avoid` holds the targets that have already failed."""
        if pictures := self._pictures(description):
            examples = map(self._evaluator.pixel_sensors.template, pictures)
            return locate_example(examples, seen.frame, avoid, PATH)
        if avoid:
            return Grounding(path=PATH, reason="the target has already failed")
        if name := self._sensor(description):
            known = self._evaluator.reading(name, seen) is not None
            if known and (box := self._evaluator.pixel_sensors.spot(name, seen.frame, thorough=True)):
                return Grounding(box.centre, box, None, PATH, 1.0, literal=True)
            return Grounding(path=PATH, reason=f"the sensor '{name}' finds nothing")
        cell = str(parse_cell(description, self._grids))
        if mark := next((mark for mark in cells_of(seen) if mark.text == cell), None):
            return Grounding(mark.box.centre, mark.box, mark, PATH, 1.0, literal=True)
        return Grounding(path=PATH, reason="the cell is covered or off the board, or the board is not there")

    def _pictures(self, description: str) -> tuple[str, ...]:
        thing = thing_named(description, self._things)
        return thing.image if thing else ()

    def _sensor(self, description: str) -> str | None:
        name = re.sub(r"^the\s+", "", description.strip().casefold())
        sensor = self._evaluator.pixel_sensors.sensors.get(name)
        return name if sensor and sensor.finds else None

    def _digits(self, pixels: Image, box: Box) -> str:
        label = self._perceiver.text.read_digits(pixels, box)
        return label.text if label else ""
