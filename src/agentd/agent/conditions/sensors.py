"""The sensors that need only pixels, and so can be read on the tick."""

from collections import deque
from collections.abc import Mapping
from functools import cache

from agentd.config.conditions import Condition, Sensor
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame
from agentd.perception.sensors import colour_patch, colour_share, motion_share
from agentd.perception.templates import Template

MOTION_S = 0.1
"""Motion is measured over this long, so that a game which draws slowly does not seem to stop and start."""
INNER = (0.06, 0.06, 0.94, 0.94)
"""A taskbar may lie over a window's rim, so a cover there counts only for a region that names it."""
_COVERED_SHARE = 0.08


class PixelSensors:
    """Reads sensors, without checking their `when`. `see` is for the tick, the rest for any thread.

    A `thorough` reading tries a template at every size, which is too slow for the tick.
    """

    def __init__(self, sensors: Mapping[str, Sensor]) -> None:
        self.sensors = sensors
        self.template = cache(Template.read)
        self._sighted: set[tuple[str, Box]] = set()
        self._missed: dict[tuple[str, Box], tuple[Box, Frame]] = {}
        self._recent: deque[Frame] = deque()
        self._motion: tuple[Frame, Frame] | None = None
        self._spots: tuple[Frame | None, dict[str, Box | None]] = None, {}

    def see(self, frame: Frame) -> None:
        self._spots = frame, {}
        if any(sensor.motion for sensor in self.sensors.values()):
            self._recent.append(frame)
            while len(self._recent) > 1 and frame.time - self._recent[1].time >= MOTION_S:
                self._recent.popleft()
            self._motion = (self._recent[0], frame) if len(self._recent) > 1 else None

    def preconditions(self, name: str) -> list[Condition]:
        """The sensor's `when`, and those of the sensors that it follows by `near`."""
        sensor = self.sensors[name]
        return ([sensor.when] if sensor.when else []) + (
            self.preconditions(sensor.near) if sensor.near else []
        )

    def area(self, name: str, frame: Frame, thorough: bool = False) -> Box | None:
        """The area that the sensor reads. None while the thing that it follows is out of sight."""
        sensor, window = self.sensors[name], frame.window
        if not (sensor.near and sensor.offset):
            return window.part(sensor.number or sensor.motion or sensor.region)
        if (anchor := self.spot(sensor.near, frame, thorough)) is None:
            return None
        sides = (window.width, window.height) * 2
        box = Box(*(round(share * side) for share, side in zip(sensor.offset, sides, strict=True)))
        box = box.shift(*anchor.centre).intersect(window)
        return box if box.area else None

    def spot(self, name: str, frame: Frame, thorough: bool = False) -> Box | None:
        """Where a position sensor finds its thing."""
        newest, spots = self._spots
        if frame is not newest:
            return self._search(name, frame, thorough)
        if name not in spots or (thorough and not spots[name]):
            spots[name] = self._search(name, frame, thorough)
        return spots[name]

    def match(self, path: str, area: Box, frame: Frame, thorough: bool = False) -> Box | None:
        """Where the template in that file is, within the area."""
        template, pixels = self.template(path), area.crop(frame.pixels)
        box = template.search(pixels) if thorough else template.find(pixels)
        key = path, Box.of(frame.pixels)  # in a resized window it may have another size
        if box:
            self._sighted.add(key)
        elif not thorough and key not in self._sighted:
            self._missed[key] = area.union(self._missed.get(key, (area,))[0]), frame
        return box and box.shift(area.x0, area.y0)

    @property
    def may_be_resized(self) -> bool:
        """Whether the tick has missed a template that has never been seen, so that its size is unknown."""
        return bool(self._missed)

    def try_other_sizes(self) -> bool:
        """Searches for the template that has waited longest. The tick then uses the size that is found."""
        key = next(iter(self._missed.copy()))
        if found := self.match(key[0], *self._missed.pop(key), thorough=True):
            self._spots = self._spots[0], {}
        return found is not None

    def read(self, name: str, frame: Frame, thorough: bool = False) -> float | None:
        """The sensor's value, or None for unknown. A motion sensor uses the newest frames, not `frame`."""
        sensor, window = self.sensors[name], frame.window
        if sensor.finds:
            if (spot := self.spot(name, frame, thorough)) is None:
                return None
            x, y = spot.centre
            return (
                (y - window.y0) / window.height if sensor.position == "y" else (x - window.x0) / window.width
            )
        if sensor.motion and (pair := self._motion) and not is_covered(window.part(sensor.motion), frame):
            before, now = (each.window.part(sensor.motion).crop(each.pixels) for each in pair)
            return motion_share(before, now, sensor.tolerance)
        if sensor.colour and (area := self.area(name, frame, thorough)) and not is_covered(area, frame):
            return colour_share(area.crop(frame.pixels), sensor.colour, sensor.tolerance)
        return None

    def why_unknown(self, name: str, frame: Frame) -> str:
        """For a sensor that `read` has given no value."""
        sensor = self.sensors[name]
        if sensor.motion:
            return "motion needs a live, uncovered window"
        if sensor.near and self.area(name, frame) is None:
            return f"it follows '{sensor.near}', which is out of sight"
        if sensor.finds:
            return f"its {'colour' if sensor.colour else 'picture'} is out of sight"
        return "its region is under another window, or off the screen"

    def outlines(self, frame: Frame) -> dict[str, Box]:
        """What to draw for each sensor: the thing that it has found, or else where it looks."""
        boxes = {
            name: (self.spot(name, frame) if sensor.finds else None) or self.area(name, frame)
            for name, sensor in self.sensors.items()
        }
        return {name: box for name, box in boxes.items() if box}

    def _search(self, name: str, frame: Frame, thorough: bool) -> Box | None:
        sensor, area = self.sensors[name], self.area(name, frame, thorough)
        if area is None:
            return None
        if not sensor.colour:
            return self.match(sensor.image or "", area, frame, thorough)
        found = colour_patch(area.crop(frame.pixels), sensor.colour, sensor.tolerance)
        return found.shift(area.x0, area.y0) if found else None


def is_covered(area: Box, frame: Frame, share: float = _COVERED_SHARE) -> bool:
    """What is under another window or off the screen is black, which would read as an empty bar."""
    return sum(cover.intersect(area).area for cover in frame.hidden) > share * area.area
