"""Says whether a condition is true, false or unknown (None)."""

import contextlib
import glob
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from agentd.agent.config.conditions import Condition, Sensor
from agentd.agent.processes import expand
from agentd.perception.geometry import Box, Image, Region
from agentd.perception.images import read_image
from agentd.perception.observation import Mark, Observation, Scene
from agentd.perception.sensors import colour_share, first_number, template_score
from agentd.perception.words import has_phrase, resembles_phrase

Truth = bool | None

_TEMPLATE_MATCH = 0.9
_COVERED_SHARE, _DETAIL_SHARE = 0.08, 0.0005
_CHUNK_BYTES = 1 << 20
# Labels this many text heights apart or less read as one line: "Gold:" and "120".
_LINE_GAP = 2.5


class WrittenFiles:
    """Knows what the files were before the run, so that an old one proves nothing."""

    def __init__(self, conditions: Iterable[Condition], env: Mapping[str, str]) -> None:
        self._env = {name: glob.escape(value) for name, value in env.items()}
        patterns = {leaf.file for condition in conditions for leaf in condition.leaves() if leaf.file}
        self._before = {path: stamp for pattern in patterns for path, stamp in self._stamps(pattern).items()}

    def any(self, pattern: str, contains: str | None) -> bool:
        written = (path for path, stamp in self._stamps(pattern).items() if self._before.get(path) != stamp)
        return any(not contains or _contains(path, contains) for path in written)

    def _stamps(self, pattern: str) -> dict[Path, tuple[int, int]]:
        stamps = {}
        for name in glob.iglob(expand(pattern, self._env), recursive=True, include_hidden=True):  # noqa: PTH207
            with contextlib.suppress(OSError):  # games rename and lock their files while saving
                if (path := Path(name)).is_file():
                    status = path.stat()
                    stamps[path] = status.st_mtime_ns, status.st_size
        return stamps


def _contains(path: Path, text: str) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        forms = [text.encode(), text.replace("\n", "\r\n").encode(), text.encode("utf-16-le")]
        overlap, tail = max(map(len, forms)), b""
        while chunk := file.read(_CHUNK_BYTES):
            if any(form in tail + chunk for form in forms):
                return True
            tail = chunk[-overlap:]
    return False


class Judge:
    def __init__(
        self, sensors: Mapping[str, Sensor], files: WrittenFiles, read_line: Callable[[Image], str]
    ) -> None:
        self._sensors, self._files, self._read_line = sensors, files, read_line
        self._template = cache(lambda path: read_image(Path(path)))

    def holds(self, condition: Condition, seen: Observation | None) -> Truth:
        """`seen` is None once the game has closed without a crash."""
        if parts := condition.all or condition.any:
            decisive = condition.any is not None
            truths = [self.holds(part, seen) for part in parts]
            return decisive if decisive in truths else None if None in truths else not decisive
        if condition.window:
            return seen is None
        if condition.file:
            return self._files.any(condition.file, condition.contains)
        if seen is None or seen.scene is Scene.LOADING:
            return None
        if condition.sensor:
            return _within(self.reading(condition.sensor, seen), condition.above, condition.below)
        area = _area(seen, condition.region)
        if condition.image:
            return (
                template_score(area.crop(seen.frame.pixels), self._template(condition.image))
                >= _TEMPLATE_MATCH
            )
        lines = _lines([mark for mark in seen.labels if area.contains(mark.box.centre)])
        phrase = condition.text or condition.no_text or ""
        if any(has_phrase(line, phrase) for line in lines):
            return condition.text is not None
        if any(resembles_phrase(line, phrase) for line in lines):
            return None  # it may be those words, misread
        return False if condition.text else (True if _could_show_text(seen, area) else None)

    def unmet(self, condition: Condition, seen: Observation | None) -> str:
        """What is wrong, in words."""
        truths = [(leaf, self.holds(leaf, seen)) for leaf in condition.leaves()]
        wrong = [
            f"{leaf} is {'false' if truth is False else 'unknown'}" for leaf, truth in truths if not truth
        ]
        return ", ".join(wrong) or f"{condition} did not stay true"

    def reading(self, name: str, seen: Observation) -> float | None:
        sensor = self._sensors[name]
        if seen.scene is Scene.LOADING or (sensor.when and not self.holds(sensor.when, seen)):
            return None
        pixels = _area(seen, sensor.number or sensor.region).crop(seen.frame.pixels)
        if sensor.colour:
            return colour_share(pixels, sensor.colour, sensor.tolerance)
        return first_number(self._read_line(pixels))


def _within(reading: float | None, above: float | None, below: float | None) -> Truth:
    if reading is None:
        return None
    return (above is None or reading > above) and (below is None or reading < below)


def _could_show_text(seen: Observation, area: Box) -> bool:
    """Not where another window covers it, nor on the featureless picture between two screens."""
    if sum(cover.intersect(area).area for cover in seen.frame.covered) > _COVERED_SHARE * area.area:
        return False
    return bool(seen.labels) or bool(np.mean(cv2.Canny(seen.frame.pixels, 60, 120) > 0) > _DETAIL_SHARE)


def _area(seen: Observation, region: Region | None) -> Box:
    return seen.frame.window.part(region) if region else Box.of(seen.frame.pixels)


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
