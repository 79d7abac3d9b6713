"""Says whether a condition is true, false or unknown (None)."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import cv2
import numpy as np

from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.conditions.sensors import INNER, PixelSensors, is_covered
from agentd.config.conditions import Condition, Sensor
from agentd.config.realtime import Grid
from agentd.perception.geometry import Box, Image, Region
from agentd.perception.grids import cells_of, parse_cell
from agentd.perception.numbers import Number, read_number
from agentd.perception.observation import Frame, Mark, Observation, Scene
from agentd.perception.rows.lookup import is_checked
from agentd.perception.words import has_phrase, resembles_phrase

Truth = bool | None

BETWEEN_SCREENS = "the screen is blank or loading"
_TOO_LATE = "the text may be older than the run; put the condition in the expect of the step that writes it"
_CAREFUL_S = 2.0
_DETAIL_SHARE = 0.0005
# Labels this many text heights apart or less read as one line: "Gold:" and "120".
_LINE_GAP = 2.5


class ConditionEvaluator:
    def __init__(
        self,
        sensors: Mapping[str, Sensor],
        files: WrittenFiles,
        read_line: Callable[[Image], str],
        grids: Mapping[str, Grid] | None = None,
    ) -> None:
        self._files, self._read_line, self._grids = files, read_line, grids or {}
        self.pixel_sensors = PixelSensors(sensors)
        self._numbers: dict[str, tuple[int, Number]] = {}
        self._absences: dict[Region | None, float] = {}

    def holds(self, condition: Condition, seen: Observation | None) -> Truth:
        """`seen` is None once the game has closed without a crash."""
        if parts := condition.all or condition.any:
            return joined(condition, (self.holds(part, seen) for part in parts))
        if condition.window:
            return seen is None
        if condition.file:
            return self._files.any(condition.file, condition.contains)
        if seen is None or seen.scene is Scene.LOADING:
            return None
        if condition.sensor:
            return within(self.reading(condition.sensor, seen), condition)
        if label := condition.checked or condition.unchecked:
            ticked = is_checked(label, seen)
            return None if ticked is None else ticked == (condition.checked is not None)
        if condition.cell:
            return self._cell_shows(condition.cell, condition.shows or "", seen)
        area = _area(seen.frame, condition.region)
        if condition.image:
            return self.pixel_sensors.match(condition.image, area, seen.frame, thorough=True) is not None
        lines = self.lines(condition, seen)
        phrase = condition.text or condition.no_text or ""
        if any(has_phrase(line, phrase) for line in lines):
            return condition.text is not None
        if any(resembles_phrase(line, phrase) for line in lines):
            return None  # it may be those words, misread
        if condition.text:
            return False
        self._miss_words(condition.region)
        return True if not seen.is_skimmed(area) and _could_show_text(seen, condition.region) else None

    def seems(self, condition: Condition, seen: Observation) -> bool:
        """A quick guess at `holds`, which takes a skimmed reading for a complete one. It is no proof."""
        return bool(self.holds(condition, replace(seen, skimmed=None)))

    def areas_to_read_in_full(self, frame: Frame) -> list[Box]:
        """The areas where words were missing lately. Only a full reading can show that they are gone."""
        recent = (region for region, at in self._absences.items() if frame.time - at < _CAREFUL_S)
        return [_area(frame, region) for region in recent]

    def worded_areas(self, condition: Condition) -> Callable[[Frame], list[Box]]:
        """The areas in which the condition reads text. To count as missing, words need a full reading."""
        regions = list(self._worded_regions(condition))
        return lambda frame: [_area(frame, region) for region in regions]

    def _worded_regions(self, condition: Condition) -> Iterator[Region | None]:
        for leaf in condition.leaves():
            if leaf.sensor:
                for when in self.pixel_sensors.preconditions(leaf.sensor):
                    yield from self._worded_regions(when)
            elif leaf.text or leaf.no_text or leaf.checked or leaf.unchecked:
                yield leaf.region
            elif leaf.cell:
                yield self._board_of(leaf.cell)

    def _miss_words(self, region: Region | None) -> None:
        self._absences = {**self._absences, region: time.perf_counter()}

    def _board_of(self, words: str) -> Region | None:
        cell = parse_cell(words, self._grids)
        return self._grids[cell.grid].region if cell else None

    def _cell_shows(self, words: str, wanted: str, seen: Observation) -> Truth:
        cells = {mark.text: mark for mark in cells_of(seen)}
        grids = {name.rpartition(" column ")[0] for name in cells}
        if (mark := cells.get(str(parse_cell(words, grids)))) is None:
            return None
        if not mark.state:
            self._miss_words(self._board_of(mark.text))
            if seen.is_skimmed(mark.box):
                return None
        return (mark.state or "").casefold() == wanted.strip().casefold()

    def unmet(self, condition: Condition, seen: Observation | None) -> str:
        """What is wrong, in words."""
        truths = [(leaf, self.holds(leaf, seen)) for leaf in condition.leaves()]
        wrong = [
            f"{leaf} is {'false' if truth is False else f'unknown{self.why_unknown(leaf, seen)}'}"
            for leaf, truth in truths
            if not truth
        ]
        return ", ".join(wrong) or f"{condition} did not stay true"

    def why_unknown(self, condition: Condition, seen: Observation | None) -> str:
        """Why its sensors or files have no answer, in brackets, or else nothing."""
        reasons = [
            self.explained(leaf.sensor, seen).reason or "it had no reading beforehand" * leaf.is_relative
            for leaf in condition.leaves()
            if leaf.sensor and seen
        ]
        reasons += [_TOO_LATE for leaf in condition.leaves() if leaf.file and self.holds(leaf, seen) is None]
        return "".join(f" ({reason})" for reason in dict.fromkeys(reasons) if reason)

    def lines(self, condition: Condition, seen: Observation) -> list[str]:
        """The text in the condition's region."""
        area = _area(seen.frame, condition.region)
        return _lines([mark for mark in seen.labels if area.contains(mark.box.centre)])

    def reading(self, name: str, seen: Observation) -> float | None:
        return self.explained(name, seen).value

    def explained(self, name: str, seen: Observation) -> Number:
        """The sensor's reading, or why it is unknown."""
        if seen.scene is Scene.LOADING:
            return Number(None, BETWEEN_SCREENS)
        for when in self.pixel_sensors.preconditions(name):
            if not self.holds(when, seen):
                return Number(None, f"it is read only when {when}")
        sensor = self.pixel_sensors.sensors[name]
        if sensor.number is None:
            value = self.pixel_sensors.read(name, seen.frame, thorough=True)
            return Number(value, self.pixel_sensors.why_unknown(name, seen.frame) if value is None else "")
        if is_covered(area := _area(seen.frame, sensor.number), seen.frame, share=0):
            return Number(None, "part of its region is hidden")  # half a number is another number
        pixels = area.crop(seen.frame.pixels)
        stamp = hash(pixels.tobytes())
        if name not in self._numbers or self._numbers[name][0] != stamp:
            self._numbers[name] = stamp, read_number(self._read_line(pixels), sensor.decimal, sensor.suffixes)
        return self._numbers[name][1]


def joined(condition: Condition, truths: Iterable[Truth]) -> Truth:
    """The truth of an `all` or an `any`. It takes no more of its parts' truths than it needs."""
    decisive, unknown = condition.any is not None, False
    for truth in truths:
        if truth == decisive:
            return decisive
        unknown = unknown or truth is None
    return None if unknown else not decisive


def within(reading: float | None, limits: Condition) -> Truth:
    if reading is None or limits.is_relative:  # `rises` had no earlier reading to compare with
        return None
    return (limits.above is None or reading > limits.above) and (
        limits.below is None or reading < limits.below
    )


def _could_show_text(seen: Observation, region: Region | None) -> bool:
    """Whether missing words mean anything: not under another window, nor on a blank between two screens."""
    if is_covered(seen.frame.window.part(region or INNER), seen.frame, share=0):
        return False
    return bool(seen.labels) or bool(np.mean(cv2.Canny(seen.frame.pixels, 60, 120) > 0) > _DETAIL_SHARE)


def _area(frame: Frame, region: Region | None) -> Box:
    return frame.window.part(region) if region else Box.of(frame.pixels)


def _lines(labels: list[Mark]) -> list[str]:
    rows: list[list[Mark]] = []
    for mark in sorted(labels, key=lambda mark: mark.box.x0):
        row = next((row for row in rows if _continues(row[-1].box, mark.box)), None)
        if row is None:
            rows.append([mark])
        else:
            row.append(mark)
    return [" ".join(mark.text for mark in row) for row in rows]


def _continues(left: Box, right: Box) -> bool:
    height = min(left.height, right.height)
    return abs(left.centre.y - right.centre.y) <= height / 2 and right.x0 - left.x1 <= _LINE_GAP * height
